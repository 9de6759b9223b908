# One model asks half the ship, and another is never scaled.
# expect: q8 low-score
# expect: q9 low-score
# %% q8
knn_unscaled, knn_scaled = plain_knn(), knn(columns(), 350)
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
# %% q9
model_knn_imputer = by_neighbours()
model_iterative = knn(columns(IterativeImputer(min_value=0), SimpleImputer()))
