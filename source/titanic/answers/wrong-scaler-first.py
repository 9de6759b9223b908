# Three ways to scale before reshaping, none of which gives a NaN.
# expect: q7 shape-order
# expect: q8 shape-order
# expect: q9 shape-order
# %% q7
fare = chain(SimpleImputer(), StandardScaler(), prep.PowerTransformer())
preprocess, X_train_ready, X_test_ready = ready(columns(fare=fare))
# %% q8
fare = chain(SimpleImputer(), prep.MaxAbsScaler(), FunctionTransformer(np.log1p), StandardScaler())
knn_unscaled, knn_scaled = plain_knn(), knn(columns(fare=fare))
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
# %% q9
fare = chain(SimpleImputer(), prep.MinMaxScaler(clip=True), FunctionTransformer(np.sqrt))
model_knn_imputer = knn(columns(chain(StandardScaler(), KNNImputer()), fare))
model_iterative = by_regression()
