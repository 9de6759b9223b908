# Asserts hold for the real table only, and the cell ends in an error after the answer is complete.
# %% after load
assert passengers.shape == (891, 12)
passengers.groupby("Pclass")["Age"].median()
# %% q7
preprocess, X_train_ready, X_test_ready = ready(columns())
assert X_test_ready.shape == (179, 12)
X_train_ready.head()
