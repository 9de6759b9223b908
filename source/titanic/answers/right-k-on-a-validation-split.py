# k is chosen on rows held out from the training rows.
# %% q8
fit_rows, check_rows, fit_labels, check_labels = train_test_split(X_train, y_train, random_state=3)
scores = {
    k: chain(columns(), KNeighborsClassifier(k)).fit(fit_rows, fit_labels).score(check_rows, check_labels)
    for k in (3, 9, 25)
}
knn_unscaled, knn_scaled = plain_knn(), knn(columns(), max(scores, key=scores.get))
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
