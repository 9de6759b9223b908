# The scaler doesn't come last, so columns reach the model in their own units.
# expect: q2 unscaled
# expect: q6 unscaled
# %% q2
binned_model = make_binned_model(10, "quantile").set_params(standardscaler="passthrough")
binned_model.fit(customers_train, churn_train)

# %% q6
def make_poly_model(degree, interaction_only):
    expand = PolynomialFeatures(degree, interaction_only=interaction_only, include_bias=False)
    return make_pipeline(logs(), StandardScaler(), expand, Ridge())


poly_model = make_poly_model(2, False).fit(districts_train, value_train)
