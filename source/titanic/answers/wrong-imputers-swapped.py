# A forest stands in for the neighbours, and neighbours with the other columns filled for the regression.
# expect: q9 wrong-imputer
# quotes: q9 RandomForestRegressor(3)
# %% q9
from sklearn.ensemble import RandomForestRegressor

forest = IterativeImputer(RandomForestRegressor(3), max_iter=1, skip_complete=True)
model_knn_imputer = knn(columns(chain(StandardScaler(), forest)))
others_filled = make_column_transformer(("passthrough", ["Age"]), remainder=SimpleImputer())
model_iterative = knn(columns(chain(others_filled, StandardScaler(), KNNImputer())))
