from otter.test_files import test_case

OK_FORMAT = False

name = "q9"
points = 3

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Pclass", "Sex", "Embarked"]
LOWEST_ACCURACY = 0.75


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q9_models(env):
    """Both models are defined, fitted, and take raw rows"""
    for name in ["model_knn_imputer", "model_iterative"]:
        model = env.get(name, ...)
        assert model is not ..., f"Define {name} in the cell above, and run that cell again."
        assert hasattr(model, "predict"), f"{name} should be a pipeline that ends in a model."
        try:
            model.predict(env["X_test"].copy())
        except Exception as error:
            advice = "Is it fitted, with all its preprocessing inside?"
            raise AssertionError(f"{name}.predict(X_test) failed. {advice} {error}") from None


@test_case(points=0.75, hidden=True)
def test_q9_leakage(env):
    """Nothing is learned from test rows"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.no_leakage(model)


@test_case(points=0.25, hidden=True)
def test_q9_gaps(env):
    """No NaN reaches the models, whichever column has a gap"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.no_nan(model)


@test_case(points=0.25, hidden=True)
def test_q9_unseen(env):
    """An unseen category does not crash"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.survives_unseen_category(model, CATEGORIES)


@test_case(points=0.25, hidden=True)
def test_q9_order(env):
    """Where Fare is reshaped, no scaler comes first"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.reshapes_before_scaling(model, "Fare")


@test_case(points=0.5, hidden=True)
def test_q9_informed(env):
    """Imputed ages depend on other columns"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.imputes_from_other_columns(model, "Age")


@test_case(points=0.25, hidden=True)
def test_q9_distance(env):
    """The k-NN imputer measures distance on comparable scales"""
    checks.imputer_weighs_fairly(titanic.answer(env, "model_knn_imputer"), "Age", wide="Fare")


@test_case(points=0.25, hidden=True)
def test_q9_possible(env):
    """No imputed age is negative"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.imputes_at_least(model, "Age", 0)


@test_case(points=0.5, hidden=True)
def test_q9_score(env):
    """Both models are accurate enough"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.score_at_least(model, LOWEST_ACCURACY)
