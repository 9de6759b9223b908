# Every answer is written by hand: own classes, loops, and a leave-one-out target encoding.
# %% q1
def curvatures(table):
    table -= table.mean(axis=0)
    return pd.Series(np.linalg.svd(table, compute_uv=False)[::-1] ** 2 / len(table))


# %% q2
class LeastSkew(TransformerMixin, BaseEstimator):
    def fit(self, rows, labels=None):
        self.median_ = rows["Fare"].median()
        fares = rows["Fare"].fillna(self.median_) + 1
        self.power_ = min(np.linspace(-2, 2, 200), key=lambda power: abs((fares**power).skew()))
        return self

    def transform(self, rows):
        return (rows["Fare"].fillna(self.median_) + 1) ** self.power_ / self.power_


fare_shaper = LeastSkew().fit(X_train)


# %% q3
class Dummies(TransformerMixin, BaseEstimator):
    def __init__(self, columns, skip=0):
        self.columns, self.skip = columns, skip

    def fit(self, rows, labels=None):
        self.levels_ = {name: list(rows[name].value_counts().index) for name in self.columns}
        return self

    def transform(self, rows):
        return pd.DataFrame(
            {
                f"{name} {level}": rows[name].fillna(levels[0]) == level
                for name, levels in self.levels_.items()
                for level in levels[self.skip :]
            }
        )


linear_encoder = Dummies(THREE, skip=1).fit(X_train)
distance_encoder = Dummies(THREE).fit(X_train)


# %% q4
def title_of(name):
    comma = name.index(",")
    return name[comma + 2 : name.index(".", comma)]


def deck_of(cabin):
    return "unknown" if cabin != cabin else str(cabin)[0]


class CommonTitles:
    def fit(self, rows, labels=None):
        counts = rows["Name"].map(title_of).value_counts()
        self.common = counts.index[counts >= 10]
        return self

    def transform(self, rows):
        return [[int(title_of(name) == title) for title in self.common] for name in rows["Name"]]


title_encoder = CommonTitles().fit(X_train)


# %% q5
def encode_tickets(rows, labels):
    groups = labels.groupby(rows["Ticket"])
    others = (groups.transform("sum") - labels) / (groups.transform("count") - 1)
    return others.fillna(labels.mean())


# %% q6
def nearest_age(fare, fares, ages, k):
    pairs = sorted(zip(fares, ages, strict=True), key=lambda pair: (pair[0] - fare) ** 2)
    return sum(age for _, age in pairs[:k]) / k


# %% q7
def scaled_last(skip):
    log = make_pipeline(SimpleImputer(), FunctionTransformer(np.log1p))
    columns = make_column_transformer((log, FOUR), (Dummies(TWO, skip), TWO))
    return make_pipeline(columns, StandardScaler()).fit(X_train)


def as_codes(rows):
    return rows[FOUR].assign(
        Sex=rows["Sex"].map({"male": 0, "female": 1}),
        Embarked=rows["Embarked"].map({"S": 0, "C": 1, "Q": 2}),
    )


distance_recipe, linear_recipe = scaled_last(0), scaled_last(1)
tree_recipe = FunctionTransformer(as_codes).fit(X_train)
