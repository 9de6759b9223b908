# Fare becomes its decile, and the tables are stored in single precision.
# %% q7
fare = chain(SimpleImputer(), prep.KBinsDiscretizer(10, encode="ordinal"), prep.MinMaxScaler())
preprocess, *tables = ready(columns(fare=fare))
X_train_ready, X_test_ready = (table.astype("float32") for table in tables)
