# The counts are never scaled, and in step 8 both models are.
# expect: q7 unscaled
# expect: q8 unscaled
# %% q7
counts = chain(SimpleImputer(), make_column_transformer((StandardScaler(), [2]), remainder="passthrough"))
preprocess, X_train_ready, X_test_ready = ready(columns(counts))
# %% q8
knn_unscaled, knn_scaled = knn(columns()), knn(columns())
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
