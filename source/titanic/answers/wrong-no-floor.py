# Nothing keeps the regression above zero.
# expect: q9 impossible-value
# %% q9
model_knn_imputer = by_neighbours()
model_iterative = knn(columns(chain(StandardScaler(), IterativeImputer())))
