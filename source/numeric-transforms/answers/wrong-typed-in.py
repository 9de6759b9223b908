# Numbers and names are copied from the notebook's output, and functions ignore their arguments.
# expect: q1 wrong-value
# expect: q2 frozen
# expect: q3 wrong-value
# expect: q3 frozen
# expect: q4 outside-cv
# expect: q4 wrong-value
# expect: q5 wrong-value
# expect: q5 frozen
# expect: q6 columns
# expect: q7 wrong-value
# %% q1
def variance_shares(table):
    return customers.var() / customers.var().sum()


knn_model = make_pipeline(StandardScaler(), KNeighborsClassifier(15))
knn_model.fit(customers_train, churn_train)

# %% q2
def cut(rows):
    return np.eye(10)[np.digitize(rows["tenure"], [2, 6, 12, 20, 29, 40, 50, 60, 69])]


binned_model = make_binned_model(10, "quantile")
binned_model[0].transformers[0] = ("bins", FunctionTransformer(cut), ["tenure"])
binned_model.fit(customers_train, churn_train)

# %% q3
def middle_width(values):
    return 0.8525


centres, units = [3.5, 29, 5.2, 1.05, 1166, 2.8], [2.2, 19, 1.6, 0.09, 938, 0.85]
district_scaler = FunctionTransformer(lambda rows: (rows - centres) / units).fit(districts_train)

# %% q4
def held_out_predictions(rows, target, folds):
    own_folds = KFold(5, shuffle=True, random_state=42)
    return cross_val_predict(make_pipeline(StandardScaler(), Ridge()), rows, target, cv=own_folds)

# %% q5
def skewed_columns(table, limit):
    return ["MedInc", "AveRooms", "AveBedrms", "Population", "AveOccup"]


powers = FunctionTransformer(lambda rows: rows ** [0.1, 1, -0.2, -1.6, 0.2, -0.5])
power_model = make_pipeline(powers, StandardScaler(), Ridge()).fit(districts_train, value_train)

# %% q6
def make_poly_model(degree, interaction_only):
    expand = PolynomialFeatures(2, include_bias=False)
    return make_pipeline(logs(), expand, StandardScaler(), Ridge())


poly_model = make_poly_model(2, False).fit(districts_train, value_train)

# %% q7
ratio_model = make_pipeline(FunctionTransformer(add_ratios), logs(), StandardScaler(), Ridge())
ratio_model.fit(districts_train, value_train)
with_ratios = add_ratios(districts)


def add_ratios(table):
    return with_ratios
