# Fare has no gaps today, so nothing fills it.
# expect: q8 nan
# expect: q9 nan
# %% q8
knn_unscaled, knn_scaled = knn(columns(SimpleImputer(), "passthrough")), knn(columns())
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
# %% q9
model_knn_imputer = knn(columns(chain(StandardScaler(), KNNImputer()), StandardScaler()))
model_iterative = by_regression()
