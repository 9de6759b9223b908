from otter.test_files import test_case

OK_FORMAT = False

name = "q8"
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


@test_case(points=0, hidden=False)
def test_q8_models(env):
    """Both models are defined, fitted, and take raw rows"""
    for name in ["knn_unscaled", "knn_scaled"]:
        model = env.get(name, ...)
        assert model is not ..., f"Define {name} in the cell above, and run that cell again."
        assert hasattr(model, "predict"), f"{name} should be a pipeline that ends in a model."
        try:
            model.predict(env["X_test"].copy())
        except Exception as error:
            advice = "Is it fitted, with all its preprocessing inside?"
            raise AssertionError(f"{name}.predict(X_test) failed. {advice} {error}") from None


@test_case(points=0, hidden=False,
    success_message="These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.")
def test_q8_accuracies(env):
    """The three accuracies are fractions"""
    import numbers

    for name in ["accuracy_baseline", "accuracy_unscaled", "accuracy_scaled"]:
        value = env.get(name, ...)
        assert value is not ..., f"Define {name} in the cell above, and run that cell again."
        fraction = isinstance(value, numbers.Real) and 0 <= value <= 1
        assert fraction, f"{name} should be one number between 0 and 1, not {value!r}."


@test_case(points=0.75, hidden=True)
def test_q8_leakage(env):
    """Nothing is learned from test rows"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.no_leakage(model)


@test_case(points=0.25, hidden=True)
def test_q8_gaps(env):
    """No NaN reaches the models, whichever column has a gap"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.no_nan(model)


@test_case(points=0.25, hidden=True)
def test_q8_unseen(env):
    """An unseen category does not crash"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.survives_unseen_category(model, CATEGORIES)


@test_case(points=0.25, hidden=True)
def test_q8_order(env):
    """Where Fare is reshaped, no scaler comes first"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.reshapes_before_scaling(model, "Fare")


@test_case(points=0.5, hidden=True)
def test_q8_scale(env):
    """One model is scaled and the other is not"""
    checks.on_common_scale(titanic.answer(env, "knn_scaled"), NUMBERS)
    checks.left_unscaled(titanic.answer(env, "knn_unscaled"), ["Age", "Fare"])


@test_case(points=0.5, hidden=True)
def test_q8_reported(env):
    """The reported accuracies are those on the test rows"""
    checks.reports_baseline(titanic.answer(env, "accuracy_baseline"))
    checks.reports_score(*titanic.answers(env, "accuracy_unscaled", "knn_unscaled"))
    checks.reports_score(*titanic.answers(env, "accuracy_scaled", "knn_scaled"))


@test_case(points=0.5, hidden=True)
def test_q8_score(env):
    """The scaled model is accurate enough"""
    checks.score_at_least(titanic.answer(env, "knn_scaled"), LOWEST_ACCURACY)
