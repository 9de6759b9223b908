# Box-Cox after free tickets are treated as gaps. Like a scaler, it is blind to the unit.
# %% q7
positive = FunctionTransformer(lambda fares: fares.where(fares > 0))
fare = chain(positive, SimpleImputer(strategy="median"), prep.PowerTransformer("box-cox"))
preprocess, X_train_ready, X_test_ready = ready(columns(fare=fare))
