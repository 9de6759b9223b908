def make_binned_model(n_bins, strategy):
    bins = KBinsDiscretizer(n_bins, strategy=strategy, encode="onehot-dense")
    columns = make_column_transformer(
        (bins, ["tenure"]), ("passthrough", ["monthly_charges", "total_charges"])
    )
    return make_pipeline(columns, StandardScaler(), LogisticRegression())


def logs():
    return make_column_transformer(
        ("passthrough", ["HouseAge"]), remainder=FunctionTransformer(np.log1p)
    )


def make_poly_model(degree, interaction_only):
    expand = PolynomialFeatures(degree, interaction_only=interaction_only, include_bias=False)
    return make_pipeline(logs(), expand, StandardScaler(), Ridge())


def add_ratios(table):
    return table.assign(
        rooms_per_person=table["AveRooms"] / table["AveOccup"],
        bedroom_share=table["AveBedrms"] / table["AveRooms"],
        households=table["Population"] / table["AveOccup"],
    )
