# The two tables have each other's names.
# expect: q7 mismatch
# %% q7
preprocess, X_test_ready, X_train_ready = ready(columns())
