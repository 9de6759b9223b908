# Both imputers come after the encoding, and use every column. One clips instead of setting a floor.
# %% q9
log = FunctionTransformer(np.log1p)
scaled = columns(prep.MinMaxScaler(), chain(log, prep.MinMaxScaler()))
model_knn_imputer = knn(chain(scaled, KNNImputer(n_neighbors=10, weights="distance")), 9)
floor = FunctionTransformer(np.clip, kw_args={"a_min": 0, "a_max": None})
model_iterative = knn(chain(columns("passthrough", log), IterativeImputer(skip_complete=True), floor, StandardScaler()))
