# Steps in the wrong place: no scaler at the end, and ratios of columns that are logged already.
# expect: q2 unscaled
# expect: q6 unscaled
# expect: q7 columns
# %% q2
binned_model = make_binned_model(10, "quantile").set_params(standardscaler="passthrough")
binned_model.fit(customers_train, churn_train)

# %% q6
def make_poly_model(degree, interaction_only):
    expand = PolynomialFeatures(degree, interaction_only=interaction_only, include_bias=False)
    return make_pipeline(logs(), StandardScaler(), expand, Ridge())


poly_model = make_poly_model(2, False).fit(districts_train, value_train)

# %% q7
log_first = FunctionTransformer(lambda rows: add_ratios(np.log1p(rows)))
ratio_model = make_pipeline(log_first, StandardScaler(), Ridge()).fit(districts_train, value_train)
