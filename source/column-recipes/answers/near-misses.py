# The right tools, with one setting or one call wrong.
# expect: q2 nan
# expect: q3 dropped-level
# expect: q4 rare-levels
# expect: q5 own-label
# expect: q7 rank
# expect: q7 shape-order
# %% q2
fare_shaper = on(["Fare"], PowerTransformer()).fit(X_train)

# %% after q3
distance_encoder = on(THREE, commonest(), one_hot(drop="if_binary")).fit(X_train)

# %% after q4
title_encoder = on(["Name"], titles(), one_hot(min_frequency=10)).fit(X_train)


# %% q5
def encode_tickets(rows, labels):
    return TargetEncoder().fit(rows[["Ticket"]], labels).transform(rows[["Ticket"]])


# %% after q7
linear_recipe = recipe([StandardScaler(), PowerTransformer()], one_hot()).fit(X_train)
