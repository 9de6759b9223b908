# The encoder refuses categories that it hasn't seen.
# expect: q7 unseen-category
# expect: q8 unseen-category
# expect: q9 unseen-category
# %% q7
def strict():
    return chain(SimpleImputer(strategy="most_frequent"), OneHotEncoder())


preprocess, X_train_ready, X_test_ready = ready(columns(groups=strict()))
# %% q8
knn_unscaled, knn_scaled = plain_knn(), knn(columns(groups=strict()))
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
# %% q9
model_knn_imputer = knn(columns(chain(StandardScaler(), KNNImputer()), groups=strict()))
model_iterative = by_regression()
