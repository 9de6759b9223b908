# Free tickets have no logarithm.
# expect: q7 nan
# %% q7
fare = chain(SimpleImputer(), FunctionTransformer(np.log))
preprocess, X_train_ready, X_test_ready = ready(columns(fare=fare))
