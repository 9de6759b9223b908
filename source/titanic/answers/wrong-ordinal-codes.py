# Each category column becomes one number.
# expect: q7 columns
# %% q7
encoder = prep.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
preprocess, X_train_ready, X_test_ready = ready(columns(groups=chain(SimpleImputer(strategy="most_frequent"), encoder)))
