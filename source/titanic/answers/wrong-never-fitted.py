# The student's own last step has no attribute that marks it as fitted, and step 9 is left open.
# expect: q7 error
# expect: q9 missing
# %% q7
class Halve(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X / 2


preprocess = chain(columns(), Halve()).fit(X_train)
X_train_ready, X_test_ready = preprocess.transform(X_train), preprocess.transform(X_test)
# %% q9
model_knn_imputer = model_iterative = ...
