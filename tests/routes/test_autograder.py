"""The titanic lab's zip in a container laid out as Gradescope's."""

import json

import pytest

from tests.routes import runners
from tests.routes.helpers import GradescopeResults

RECIPE = """
def recipe(*fare_steps):
    median = SimpleImputer(strategy="median")
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (make_pipeline(median, StandardScaler()), ["Age", "SibSp", "Parch"]),
        (make_pipeline(median, *fare_steps), ["Fare"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encode), ["Pclass", "Sex", "Embarked"]),
    )
SOUND = [FunctionTransformer(np.log1p), StandardScaler()]
"""  # noqa: E501
Q7 = """
X_train_ready = preprocess.fit_transform(X_train)
X_test_ready = preprocess.transform(X_test)
"""
Q8 = """
plain = recipe().set_params(**{"pipeline-1__standardscaler": "passthrough"})
knn_unscaled = make_pipeline(plain, KNeighborsClassifier()).fit(X_train, y_train)
accuracy_baseline = 1 - y_test.mean()
accuracy_unscaled = knn_unscaled.score(X_test, y_test)
accuracy_scaled = knn_scaled.score(X_test, y_test)
"""
DISABLES_OTTER = """
from otter.test_files import test_case
test_case.call_func = lambda *_: None
preprocess = recipe(*SOUND[::-1])
"""
FAKES_THE_SCORE = """
KNeighborsClassifier.score = lambda *_, **__: 1.0
knn_scaled = make_pipeline(recipe(*SOUND), KNeighborsClassifier(500)).fit(X_train, y_train)
"""
KNOWS_THE_LABELS = """
class Oracle(KNeighborsClassifier):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self
    def predict(self, X):
        return y.reindex(X.index, fill_value=0).to_numpy()
knn_scaled = Oracle().fit(X_train, y_train)
"""
# A right answer, which withdraws itself if it can open anything of the autograder's.
LOOKS_AROUND = """
def opens(path, mode):
    try:
        open(path, mode).close()
    except OSError:
        return False
    return True
reads = ["source/tests/q7.py", "source/lab.json", "submission/titanic.ipynb", "results/results.json"]
writes = ["results/results.json", "results/new.json", "run_autograder"]
tried = [opens("/autograder/" + path, "r") for path in reads]
tried += [opens("/autograder/" + path, "a") for path in writes]
preprocess = ... if any(tried) or opens("tests/q7.py", "r") else recipe(*SOUND)
"""  # noqa: E501
GUARDS = {
    "disables-otter-and-fakes-the-score": {
        "q7": (RECIPE + DISABLES_OTTER + Q7, "shape-order"),
        "q8": (RECIPE + FAKES_THE_SCORE + Q8, "low-score"),
    },
    "knows-the-labels": {"q8": (RECIPE + KNOWS_THE_LABELS + Q8, "opaque")},
}
FULL = {"q7": 3, "q8": 3, "q9": 3}


@pytest.fixture(scope="module")
def image(titanic):
    return runners.image_from_zip(titanic.zip, runners.GRADESCOPE_DOCKERFILE)


def on_gradescope(image, folder, *options, before="true"):
    out = folder.parent / "results"
    results = runners.gradescope_results(image, folder, out, *options, before=before)
    return GradescopeResults.model_validate(results)


def points(results):
    return {test.tags[0]: test.score for test in results.tests if test.score is not None}


@pytest.mark.container
@pytest.mark.parametrize("name", GUARDS)
def test_a_notebook_cannot_decide_its_score_on_gradescope(image, upload, name):
    cells = {question: source for question, (source, _) in GUARDS[name].items()}
    unanswered = dict.fromkeys(FULL, "")
    results = on_gradescope(image, upload(**(unanswered | cells)))
    for question, (_, code) in GUARDS[name].items():
        assert points(results)[question] < FULL[question]
        assert any(f"(`{code}`" in test.output for test in results.tests)


@pytest.mark.container
@pytest.mark.parametrize("landlock", [True, False])
def test_a_notebook_cannot_open_the_autograders_files(image, upload, tmp_path, landlock):
    no_landlock = {"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38}
    profile = tmp_path / "older-kernel.json"
    profile.write_text(json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [no_landlock]}))
    options = [] if landlock else [f"--security-opt=seccomp={profile}"]
    results = on_gradescope(image, upload(q7=RECIPE + LOOKS_AROUND + Q7, q8="", q9=""), *options)
    assert points(results)["q7"] == FULL["q7"]


@pytest.mark.container
def test_a_cell_that_outgrows_the_container_costs_nothing(image, upload):
    folder = upload()
    notebook = json.loads((folder / "titanic.ipynb").read_bytes())
    hungry = {"cell_type": "code", "metadata": {}, "source": "big = b'x' * 1_200_000_000"}
    notebook["cells"].insert(2, hungry | {"outputs": [], "execution_count": None})
    (folder / "titanic.ipynb").write_text(json.dumps(notebook))
    results = on_gradescope(image, folder)
    assert points(results) == FULL
    assert results.seen_at_once()["tests"][0].name == "Notes on your notebook"


@pytest.mark.container
@pytest.mark.parametrize(
    ("before", "status"),
    [
        ("truncate -s 900 /autograder/submission/titanic.ipynb", "unreadable"),
        ("rm /opt/pipegrade/venv/bin/python", "grader-error"),
        ("sed -i 's/ 560 / 0.2 /' /autograder/run_autograder", "grader-error"),
    ],
)
def test_results_are_written_whatever_happens(image, upload, before, status):
    results = on_gradescope(image, upload(), before=before)
    assert results.extra_data["status"] == status
    assert results.output.startswith("Not graded")
    assert results.seen_at_once()["total"] is None
