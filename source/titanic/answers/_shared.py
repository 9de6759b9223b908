from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn import preprocessing as prep


def chain(*steps):
    return Pipeline([(f"step{number}", step) for number, step in enumerate(steps)])


def columns(counts=None, fare=None, groups=None):
    """A sound recipe, unless other steps are given for a group of columns."""
    log = FunctionTransformer(np.log1p)
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (groups or chain(SimpleImputer(strategy="most_frequent"), encoder), ["Sex", "Embarked", "Pclass"]),
        (fare or chain(SimpleImputer(), log, StandardScaler()), ["Fare"]),
        (counts or chain(SimpleImputer(), StandardScaler()), ["Parch", "SibSp", "Age"]),
    )


def ready(recipe):
    return recipe, recipe.fit_transform(X_train), recipe.transform(X_test)


def knn(recipe, k=5):
    return chain(recipe, KNeighborsClassifier(k)).fit(X_train, y_train)


def plain_knn():
    return knn(columns(SimpleImputer(), SimpleImputer()))


def accuracies(*models):
    return [1 - y_test.mean(), *(np.mean(model.predict(X_test) == y_test) for model in models)]


def by_neighbours():
    return knn(columns(chain(StandardScaler(), KNNImputer())))


def by_regression():
    return knn(columns(chain(IterativeImputer(min_value=0), StandardScaler())))
