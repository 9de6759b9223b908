# Own classes, loops and numpy in place of ready-made steps, with other scalers and Box-Cox.
# %% q1
def variance_shares(table):
    variances = np.var(table.to_numpy(), axis=0)
    return dict(zip(table.columns, variances / variances.sum(), strict=True))


numbers_only = ColumnTransformer([("n", MinMaxScaler(), three_numbers)], remainder="passthrough")
knn_model = Pipeline([("scale", numbers_only), ("knn", KNeighborsClassifier(n_neighbors=15))])
knn_model.fit(customers_train, churn_train)

# %% q2
from sklearn.base import BaseEstimator, TransformerMixin


class TenureBins(TransformerMixin, BaseEstimator):
    def __init__(self, n_bins, strategy):
        self.n_bins, self.strategy = n_bins, strategy

    def fit(self, X, y=None):
        cut = pd.qcut if self.strategy == "quantile" else pd.cut
        self.edges_ = cut(X["tenure"], self.n_bins, retbins=True)[1][1:-1]
        return self

    def transform(self, X):
        flags = np.eye(self.n_bins)[np.digitize(X["tenure"], self.edges_, right=True)]
        return np.hstack([X[["total_charges", "monthly_charges"]], flags[:, 1:]])


def make_binned_model(n_bins, strategy):
    return make_pipeline(TenureBins(n_bins, strategy), MinMaxScaler(), LogisticRegression())


binned_model = make_binned_model(10, "quantile").fit(customers_train, churn_train)

# %% q3
from scipy import stats


def middle_width(values):
    return stats.iqr(values)


district_scaler = make_pipeline(FunctionTransformer(np.log), StandardScaler()).fit(districts_train)

# %% q4
def held_out_predictions(rows, target, folds):
    predictions = pd.Series(0.0, index=rows.index)
    for train, held in folds:
        scaler = StandardScaler().fit(rows.iloc[train])
        ridge = Ridge().fit(scaler.transform(rows.iloc[train]), target.iloc[train])
        predictions.iloc[held] = ridge.predict(scaler.transform(rows.iloc[held]))
    return predictions

# %% q5
from scipy import stats


def skewed_columns(table, limit):
    return sorted((name for name in table if abs(stats.skew(table[name])) > limit), reverse=True)


box_cox = PowerTransformer("box-cox", standardize=False)
power_model = make_pipeline(
    make_column_transformer((box_cox, skewed_columns(districts_train, 1)), remainder="passthrough"),
    RobustScaler(),
    Ridge(),
).fit(districts_train, value_train)

# %% q6
def make_poly_model(degree, interaction_only):
    logs = FunctionTransformer(lambda rows: np.log(rows).assign(HouseAge=rows["HouseAge"]))
    expand = PolynomialFeatures(degree, interaction_only=interaction_only, include_bias=False)
    return make_pipeline(logs, expand, RobustScaler(), Ridge())


poly_model = make_poly_model(2, False).fit(districts_train, value_train)

# %% q7
def add_ratios(table):
    table = table.copy()
    table["households"] = table.Population / table.AveOccup
    table["bedroom_share"] = table.AveBedrms / table.AveRooms
    table["rooms_per_person"] = table.AveRooms * table.households / table.Population
    return table


def logged_ratios(table):
    return np.log1p(add_ratios(table)).assign(HouseAge=table["HouseAge"]).to_numpy()


ratio_model = make_pipeline(FunctionTransformer(logged_ratios), RobustScaler(), Ridge())
ratio_model.fit(districts_train, value_train)
