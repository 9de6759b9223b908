# Encoders that don't suit the job, and a gap that nobody fills.
# expect: q3 false-order
# expect: q3 nan
# expect: q4 error
# expect: q5 target-blind
# expect: q7 model-family
# %% after q3
distance_encoder = on(THREE, ordinal()).fit(X_train)

# %% after q4
title_encoder = on(["Name"], titles(), OneHotEncoder(min_frequency=10)).fit(X_train)


# %% q5
def encode_tickets(rows, labels):
    return rows["Ticket"].map(rows["Ticket"].value_counts(normalize=True))


# %% after q7
distance_recipe = recipe([PowerTransformer()], one_hot(drop="first")).fit(X_train)
tree_recipe = make_column_transformer(("passthrough", FOUR), (one_hot(sparse_output=False), TWO))
tree_recipe.fit(X_train)
