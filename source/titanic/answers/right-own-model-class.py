# The preprocessing and the model hide inside a class, and inside a bagging ensemble.
# %% q8
from sklearn.ensemble import BaggingClassifier


class Model:
    def __init__(self, recipe, voter):
        self.parts = {"recipe": recipe, "voter": voter}

    def fit(self, rows, labels):
        self.parts["voter"].fit(self.parts["recipe"].fit_transform(rows), labels)
        return self

    def predict(self, rows):
        return list(self.parts["voter"].predict(self.parts["recipe"].transform(rows)))


knn_unscaled = Model(columns(SimpleImputer(), SimpleImputer()), KNeighborsClassifier()).fit(X_train, y_train)
knn_scaled = Model(columns(), BaggingClassifier(KNeighborsClassifier(), 3)).fit(X_train, y_train)
accuracy_baseline, accuracy_unscaled, accuracy_scaled = accuracies(knn_unscaled, knn_scaled)
