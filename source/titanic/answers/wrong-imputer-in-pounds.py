# The k-NN imputer sees every column, with Fare in pounds.
# expect: q9 unscaled
# %% q9
model_knn_imputer = knn(chain(columns("passthrough", "passthrough"), KNNImputer(), StandardScaler()))
model_iterative = by_regression()
