# RobustScaler leaves Parch as it is, since its middle half is all zeros. That is still scaled.
# %% q7
counts = chain(SimpleImputer(), prep.RobustScaler())
fare = chain(SimpleImputer(), FunctionTransformer(np.cbrt), prep.RobustScaler())
preprocess, X_train_ready, X_test_ready = ready(columns(counts, fare))
# %% q8
knn_unscaled, knn_scaled = plain_knn(), knn(columns(counts, counts), 7)
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
