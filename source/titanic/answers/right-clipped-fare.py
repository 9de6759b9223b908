# Fare is clipped at a quantile of the training rows, which is no scaler, and so no wrong order.
# %% q7
class Clip(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.top_ = np.quantile(X, 0.85)
        return self

    def transform(self, X):
        return np.minimum(X, self.top_)


preprocess, X_train_ready, X_test_ready = ready(columns(fare=chain(SimpleImputer(), Clip(), StandardScaler())))
