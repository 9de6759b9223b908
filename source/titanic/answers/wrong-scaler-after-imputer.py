# In the handout's layout, the k-NN imputer gets the fares in pounds.
# expect: q9 unscaled
# quotes: q9 neighbour_steps =
# %% q9
category_steps = make_pipeline(fill_commonest, one_hot_encode)
neighbour_steps = make_pipeline(KNNImputer(), StandardScaler())
model_knn_imputer = imputer_pipeline(neighbour_steps, category_steps).fit(X_train, y_train)
model_iterative = by_regression()
