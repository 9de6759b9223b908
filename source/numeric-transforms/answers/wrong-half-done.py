# Answers that stop short: columns left out, and nothing reshaped.
# expect: q1 columns
# expect: q2 columns
# expect: q3 unscaled
# expect: q4 wrong-value
# expect: q5 skew
# expect: q6 expand-order
# expect: q7 columns
# %% q1
def variance_shares(table):
    return table.var() / table.var().sum()


numbers_only = make_column_transformer((StandardScaler(), three_numbers))
knn_model = make_pipeline(numbers_only, KNeighborsClassifier(15)).fit(customers_train, churn_train)

# %% q2
bins = KBinsDiscretizer(10, encode="onehot-dense")
binned_model = make_pipeline(make_column_transformer((bins, ["tenure"])), LogisticRegression())
binned_model.fit(customers_train, churn_train)

# %% q3
def middle_width(values):
    return values.quantile(0.75) - values.quantile(0.25)


district_scaler = make_column_transformer((RobustScaler(), ["AveOccup"]), remainder="passthrough")
district_scaler.fit(districts_train)

# %% q4
def held_out_predictions(rows, target, folds):
    return cross_val_score(make_pipeline(StandardScaler(), Ridge()), rows, target, cv=folds)

# %% q5
def skewed_columns(table, limit):
    return list(table.columns[table.skew().abs() > limit])


power_model = make_pipeline(StandardScaler(), Ridge()).fit(districts_train, value_train)

# %% q6
def make_poly_model(degree, interaction_only):
    expand = PolynomialFeatures(degree, interaction_only=interaction_only, include_bias=False)
    return make_pipeline(expand, RobustScaler(), Ridge())


poly_model = make_poly_model(2, False).fit(districts_train, value_train)

# %% q7
ratio_model = make_pipeline(logs(), StandardScaler(), Ridge()).fit(districts_train, value_train)
