# In the handout's layout, with other scalers, and a logarithm of all four numbers.
# %% q9
category_steps = make_pipeline(fill_commonest, one_hot_encode)
neighbour_steps = make_pipeline(prep.RobustScaler(), KNNImputer(n_neighbors=3))
regression_steps = make_pipeline(IterativeImputer(min_value=0), take_log, prep.MinMaxScaler())
model_knn_imputer = imputer_pipeline(neighbour_steps, category_steps).fit(X_train, y_train)
model_iterative = imputer_pipeline(regression_steps, category_steps).fit(X_train, y_train)
