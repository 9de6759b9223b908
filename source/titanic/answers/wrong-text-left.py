# The categories are filled and never encoded.
# expect: q7 text
# %% q7
preprocess, X_train_ready, X_test_ready = ready(columns(groups=SimpleImputer(strategy="most_frequent")))
