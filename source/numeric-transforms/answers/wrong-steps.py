# A step is missing, of the wrong kind, or in the wrong place.
# expect: q1 unscaled
# expect: q2 bins
# expect: q3 crushed
# expect: q4 wrong-value
# expect: q5 shape-order
# expect: q6 expand-order
# expect: q7 unscaled
# %% q1
def variance_shares(table):
    return table.var() / table.var().sum()


knn_model = KNeighborsClassifier(15).fit(customers_train, churn_train)

# %% q2
binned_model = make_binned_model(10, "uniform").fit(customers_train, churn_train)

# %% q3
def middle_width(values):
    return values.quantile(0.75) - values.quantile(0.25)


district_scaler = StandardScaler().fit(districts_train)

# %% q4
def held_out_predictions(rows, target, folds):
    return cross_val_predict(Ridge(), rows, target, cv=folds)

# %% q5
def skewed_columns(table, limit):
    return list(table.columns[table.skew().abs() > limit])


power_model = make_pipeline(StandardScaler(), PowerTransformer(), Ridge())
power_model.fit(districts_train, value_train)

# %% q6
def make_poly_model(degree, interaction_only):
    expand = PolynomialFeatures(degree, interaction_only=interaction_only, include_bias=False)
    return make_pipeline(expand, FunctionTransformer(np.log1p), StandardScaler(), Ridge())


poly_model = make_poly_model(2, False).fit(districts_train, value_train)

# %% q7
ratio_model = make_pipeline(FunctionTransformer(add_ratios), logs(), Ridge())
ratio_model.fit(districts_train, value_train)
