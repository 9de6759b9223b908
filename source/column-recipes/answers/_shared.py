from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import MinMaxScaler, RobustScaler

THREE = ["Pclass", "Sex", "Embarked"]
TWO = ["Sex", "Embarked"]
FOUR = ["Age", "SibSp", "Parch", "Fare"]


def on(columns, *steps):
    return make_column_transformer((make_pipeline(*steps), columns))


def commonest():
    return SimpleImputer(strategy="most_frequent")


def recipe(fare_steps, encoder, scaler=StandardScaler):
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), scaler()), ["Age", "SibSp", "Parch"]),
        (make_pipeline(SimpleImputer(), *fare_steps), ["Fare"]),
        (make_pipeline(commonest(), encoder), TWO),
    )


def ordinal():
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)


def one_hot(**settings):
    return OneHotEncoder(handle_unknown="ignore", **settings)


def titles():
    return FunctionTransformer(lambda table: table.map(title_of))
