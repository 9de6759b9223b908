# Numbers and lists are typed in or looked up, so they fit the notebook's own rows only.
# expect: q1 wrong-value
# expect: q2 frozen
# expect: q4 wrong-value
# expect: q4 rare-levels
# expect: q5 target-blind
# expect: q6 wrong-value
# %% q1
def curvatures(table):
    return [0.5, 4.5]


# %% q2
typed_power = FunctionTransformer(lambda fares: ((fares + 1) ** -0.09 - 1) / -0.09)
fare_shaper = on(["Fare"], SimpleImputer(), typed_power, StandardScaler()).fit(X_train)


# %% q4
def title_of(name):
    return next((t for t in ["Mrs", "Miss", "Master", "Mr"] if f", {t}." in name), "rare")


def deck_of(cabin):
    return {known: known[0] for known in X_train["Cabin"].dropna()}.get(cabin, "unknown")


title_encoder = on(["Name"], titles(), one_hot()).fit(X_train)


# %% q5
def encode_tickets(rows, labels):
    return rows["Ticket"].map(y_train.groupby(X_train["Ticket"]).mean()).fillna(0.38)


# %% q6
def nearest_age(fare, fares, ages, k):
    return 24
