# A square root leaves too much of Fare's tail.
# expect: q7 skew
# %% q7
fare = chain(SimpleImputer(), FunctionTransformer(np.sqrt), StandardScaler())
preprocess, X_train_ready, X_test_ready = ready(columns(fare=fare))
