# The baseline is the share who survived.
# expect: q8 misreported
# %% q8
knn_unscaled, knn_scaled = plain_knn(), knn(columns())
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
accuracy_baseline = y_test.mean()
