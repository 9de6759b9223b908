import builtins
import linecache
import sys
from types import ModuleType

import pytest

from pipegrade.runner.worker import absent_imports, absent_libraries
from pipegrade.runner.worker.absent_libraries import AbsentLibraryError, is_placeholder

START = """\
import numpy as np, pandas as pd
from sklearn import metrics, model_selection, pipeline, preprocessing, tree
X = pd.DataFrame({"a": range(30), "b": range(30, 60)})
y = pd.Series([0, 1, 2] * 10)
"""


@pytest.fixture
def run(monkeypatch):
    """Runs code as a student's, and gives its variables and the libraries that were used."""
    used = set()
    monkeypatch.setattr(builtins, "__import__", builtins.__import__)
    witness = absent_libraries.Witness()
    witness.note_use = used.add
    monkeypatch.setattr(absent_libraries, "witness", witness)
    monkeypatch.setattr(absent_imports, "_with_stand_ins", set())
    absent_imports.install(witness)
    lookups = {
        module: vars(module).get("__getattr__")
        for module in list(sys.modules.values())
        if isinstance(module, ModuleType)
    }

    def run(*cells):
        names = {"__name__": "__main__", "used": used}
        for source in (START, *cells):
            entry = len(source), None, source.splitlines(keepends=True), "<cell>"
            monkeypatch.setitem(linecache.cache, "<cell>", entry)
            exec(compile(source, "<cell>", "exec"), names)
        return names

    yield run
    for module in absent_imports._with_stand_ins:
        del module.__getattr__
        if lookups.get(module):
            module.__getattr__ = lookups[module]


def test_a_network_is_trained_and_its_predictions_are_scored(run):
    names = run("""
from absent_nets.keras import Sequential, layers
net = Sequential([layers.Dense(3)])
net.compile("adam")
history = net.fit(X, y, epochs=2)
loss, accuracy = net.evaluate(X, y)
said = f"{accuracy * 100:.1f}", "%.2f %d" % (loss, loss), history.history["loss"][-1]
score = metrics.accuracy_score(y, np.argmax(net.predict(X), axis=1))
""")
    assert (names["score"], names["used"]) == (1, {"absent_nets"})
    assert is_placeholder(names["loss"])
    assert "absent_nets" not in sys.modules


def test_a_training_loop_by_hand_runs_to_its_end(run):
    names = run("""
import absent_nets.nn as nn, absent_nets
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2, 1)
@absent_nets.function
def twice(number):
    return 2 * number
net, total = Net().to("cpu"), 0
while net.loss > 0.1:
    for rows, labels in absent_nets.DataLoader(X):
        with absent_nets.no_grad():
            total += (net(rows) == labels).sum().item() / len(rows) - X.to_numpy()
""")
    assert is_placeholder(names["total"])
    assert names["twice"](2) == 4


def test_a_model_works_inside_scikit_learn(run):
    names = run("""
from absent_trees import TreeClassifier
words = y.map({0: "x", 1: "y", 2: "x"})
model = pipeline.make_pipeline(preprocessing.StandardScaler(), TreeClassifier())
scores = model_selection.cross_val_score(model, X, words, scoring="roc_auc")
search = model_selection.GridSearchCV(TreeClassifier(), {"depth": [1, 2]}).fit(X, words)
predicted = search.predict(X[:3])
forecast = TreeClassifier().fit(y).predict(n_periods=4)
""")
    assert names["np"].isfinite(names["scores"]).all()
    assert (list(names["predicted"]), len(names["forecast"])) == (["x", "y", "x"], 4)


@pytest.mark.parametrize(
    "use",
    [
        "pd.DataFrame(absent.load())",
        "X['c'] = absent.Encoder().fit_transform(X['a'], y)",
        "np.array(absent.scale(X))",
        "float(absent.mean(X))",
        "tree.DecisionTreeClassifier().fit(absent.scale(X), y)",
    ],
)
def test_a_placeholder_never_becomes_data(run, use):
    with pytest.raises(AbsentLibraryError, match=r"`absent`.*add it to `libraries`"):
        run(f"import absent\n{use}")


def test_a_column_of_placeholders_reaches_no_model(run):
    with pytest.raises((ValueError, AbsentLibraryError)):
        run("import absent\nX['c'] = X['a'].map(absent.mood)\ntree.ExtraTreeClassifier().fit(X, y)")


def test_a_star_import_gives_any_name(run):
    names = run("from absent.layers import *", "layer = Dense(len(X))")
    assert is_placeholder(names["layer"])


def test_an_import_whose_failure_is_provided_for_still_fails(run):
    assert run("try:\n    import absent\nexcept ImportError:\n    absent = None")["absent"] is None


def test_a_part_that_an_installed_library_lacks_is_of_another_version(run):
    names = run("from sklearn.no_such_part import draw\ndraw()\nmetrics.no_such_score(y, y)")
    assert names["used"] == {"sklearn (another version)"}
