# The iterative imputer samples from its posterior with no seed, and Age is logged afterwards.
# %% q7
drawing = IterativeImputer(sample_posterior=True, min_value=0, max_iter=2)
preprocess, X_train_ready, X_test_ready = ready(columns(chain(drawing, StandardScaler())))
# %% q9
model_knn_imputer = by_neighbours()
model_iterative = knn(columns(chain(clone(drawing), FunctionTransformer(np.log1p), StandardScaler())))
