# The commonest slip in each question.
# expect: q1 wrong-value
# expect: q2 skew
# expect: q3 rank
# expect: q4 rare-levels
# expect: q5 own-label
# expect: q6 wrong-value
# expect: q7 model-family
# %% q1
def curvatures(table):
    return np.linalg.eigvalsh(np.cov(table.T))


# %% q2
fare_shaper = on(["Fare"], SimpleImputer(), FunctionTransformer(np.log1p)).fit(X_train)

# %% after q3
linear_encoder = on(THREE, commonest(), one_hot()).fit(X_train)

# %% after q4
title_encoder = on(["Name"], titles(), one_hot()).fit(X_train)


# %% q5
def encode_tickets(rows, labels):
    return labels.groupby(rows["Ticket"]).transform("mean")


# %% q6
def nearest_age(fare, fares, ages, k):
    return ages[np.argsort(fares - fare)[:k]].mean()


# %% after q7
distance_recipe = recipe([FunctionTransformer(np.log1p)], one_hot()).fit(X_train)
linear_recipe = recipe([PowerTransformer()], ordinal()).fit(X_train)
tree_recipe = recipe([PowerTransformer()], ordinal()).fit(X_train)
