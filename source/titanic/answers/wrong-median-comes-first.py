# The gaps are gone before the iterative imputer sees them.
# expect: q9 imputer-blind
# %% q9
model_knn_imputer = by_neighbours()
model_iterative = knn(columns(chain(SimpleImputer(), IterativeImputer(min_value=0), StandardScaler())))
