# Looks at all rows and tries the answers on the test rows, but learns from training rows only.
# %% q2
print(PowerTransformer().fit(X[["Fare"]]).lambdas_)
plus_one = FunctionTransformer(lambda fares: fares + 1)
fare_shaper = on(["Fare"], SimpleImputer(), plus_one, PowerTransformer(method="box-cox"))
fare_shaper.fit(X_train).transform(X_test)

# %% q3
linear_encoder = on(THREE, commonest(), OneHotEncoder(drop="first")).fit(X_train)
distance_encoder = on(THREE, commonest(), one_hot()).fit(X_train)
linear_encoder.transform(X_test), distance_encoder.transform(X_test)

# %% after q4
print(X["Name"].map(title_of).value_counts(), title_encoder.transform(X_test).shape)


# %% q5
def encode_tickets(rows, labels):
    """Each row is encoded from the rows before it."""
    groups = labels.groupby(rows["Ticket"])
    return ((groups.cumsum() - labels + labels.mean()) / (groups.cumcount() + 1)).tolist()
