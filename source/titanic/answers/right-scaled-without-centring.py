# Sparse output, and one scaler at the end that can't centre it. Fare keeps a mean of 3.
# %% q7
groups = chain(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
sparse = columns(SimpleImputer(), chain(SimpleImputer(), FunctionTransformer(np.log1p)), groups)
sparse.set_params(sparse_threshold=1)
preprocess, X_train_ready, X_test_ready = ready(chain(sparse, StandardScaler(with_mean=False)))
