"""Programs of harmless row operations, any split, and steps and models that are sound or that leak.

Each runs as a lab's answer and in an audit, and the two must agree.
"""

import os
import random
import runpy
import textwrap

import numpy as np
import pandas as pd
import pytest

from pipegrade import checks
from pipegrade.config import Limits
from pipegrade.leakage.audit import AuditedCode, audit_code
from pipegrade.runner.settings import RunSettings
from tests.checks.helpers import FLATS

TABLE = FLATS.assign(
    street=np.random.RandomState(2).randint(60, size=len(FLATS)),
    listed=pd.date_range("2020-01-01", periods=len(FLATS)).strftime("%Y-%m-%d"),
)
TASK = checks.Task(TABLE, target="sold", features=["age", "rooms", "price", "kind"])
EXAMPLES = int(os.environ.get("LEAKAGE_EXAMPLES", "24"))

START = """
import numpy as np
import pandas as pd
from sklearn import model_selection as ms
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import resample, shuffle

COLUMNS, KS = ["age", "rooms", "price", "kind"], [1, 15]

def knn(k=5):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((SimpleImputer(), [0, 1, 2]), (encoder, [3]))
    return make_pipeline(columns, KNeighborsClassifier(k))

def parts(t, positions):
    return [t.iloc[side] for side in positions]
"""

ROW_OPERATIONS = {
    "renumber": "t = t.reset_index(drop=True)",
    "shuffle": "t = t.sample(frac=1, random_state=3)",
    "shuffle and renumber": "t = shuffle(t).reset_index(drop=True)",
    "permute": "t = t.iloc[np.random.RandomState(0).permutation(len(t))]",
    "reverse": "t = t[::-1]",
    "filter": 't = t[t["price"] < 150]',
    "filter and renumber": 't = t.query("rooms < 9").reset_index(drop=True)',
    "drop duplicates": 't = t.drop_duplicates(["age", "rooms", "street"], ignore_index=True)',
    "sort": 't = t.sort_values("price")',
    "extra column": 't = t.assign(per_room=t["price"] / t["rooms"])',
    "index by date": 't = t.set_index(t["listed"].rename("day"))',
}
SPLITS = {
    "stratified": 'train, test = ms.train_test_split(t, stratify=t["sold"])',
    "groups": "splitter = ms.GroupShuffleSplit(1, test_size=0.25)\n"
    'train, test = parts(t, next(splitter.split(t, groups=t["street"])))',
    "time": "train, test = parts(t, list(ms.TimeSeriesSplit(3).split(t))[-1])",
    "fold": 'train, test = parts(t, next(ms.StratifiedKFold(4, shuffle=True).split(t, t["sold"])))',
    "date": 'late = t["listed"] >= "2020-11-01"\ntrain, test = t[~late], t[late]',
    "random mask": "aside = np.random.rand(len(t)) < 0.25\ntrain, test = t[~aside], t[aside]",
    "sample": "train = t.sample(frac=0.75, random_state=1)\ntest = t.drop(train.index)",
    "slices": "train, test = t.iloc[: len(t) * 3 // 4], t.iloc[len(t) * 3 // 4 :]",
}
AS_TABLES = """
X_train, X_test, y_train, y_test = train[COLUMNS], test[COLUMNS], train["sold"], test["sold"]"""
AS_ARRAYS = "X_train, X_test = X_train.to_numpy(), X_test.to_numpy()"
FOLDS = """
means = []
for k in KS:
    folds = [parts({0}, fold) for fold in ms.KFold(2, shuffle=True, random_state=0).split({0})]
    scores = [knn(k).fit(a[COLUMNS], a["sold"]).score(b[COLUMNS], b["sold"]) for a, b in folds]
    means.append(np.mean(scores))
k = KS[np.argmax(means)]"""
CURVE = """
means = [ms.cross_val_score(knn(k), {0}[COLUMNS], {0}["sold"], cv=2).mean() for k in KS]
k = KS[np.argmax(means)]"""
BY_ROWS = """
means = [knn(k).fit({0}[COLUMNS], {0}["sold"]).score({1}[COLUMNS], {1}["sold"]) for k in KS]
k = KS[np.argmax(means)]"""

# What comes before the split, and what comes after it.
SOUND = {
    "nothing": ("", ""),
    "constants": ('t = t.fillna({"age": 30, "kind": "flat"})', ""),
    "logarithm": ('t = t.assign(price=np.log1p(t["price"]))', ""),
    "a look": ('t = t.assign(unused=t["price"] > t["price"].median())', ""),
    "sign check": ('if t["age"].min() >= 0:\n    t = t.assign(age=np.sqrt(t["age"]))', ""),
    "oversampling": ("", 'train = pd.concat([train, resample(train[train["sold"] == 0])])'),
    "folds": ("", FOLDS.format("train")),
    "cross-validation": ("", CURVE.format("train")),
    "validation rows": ("", "a, b = ms.train_test_split(train)" + BY_ROWS.format("a", "b")),
}
# Each is named by a text of the line that leaks.
LEAKING = {
    "median": ('t = t.fillna({"age": t["age"].median()})', ""),
    "mode": ('t = t.fillna({"kind": t["kind"].mode()[0]})', ""),
    "Scaler": ('t = t.assign(price=StandardScaler().fit_transform(t[["price"]]).ravel())', ""),
    "min": ('t = t.assign(age=t["age"] - t["age"].min())', ""),
    "quantile": ('t = t[t["price"] < t["price"].quantile(0.9)]', ""),
    "resample": ("t = resample(t, n_samples=600).reset_index(drop=True)", ""),
    "argmax(means)": ("", FOLDS.format("t")),
    "cross_val_score": ("", CURVE.format("t")),
    "score(test": ("", BY_ROWS.format("train", "test")),
}


def compositions(steps, seed):
    chance = random.Random(seed)
    for number in range(EXAMPLES // 2):
        operations = chance.sample(list(ROW_OPERATIONS), chance.randint(1, 3))
        step = list(steps)[number % len(steps)]
        # Copies have one street and one date, so a split by either keeps them together.
        splits = [name for name in SPLITS if step != "resample" or name not in ("groups", "date")]
        parts = (operations, step, chance.choice(splits))
        yield pytest.param(*parts, chance.random() < 0.3, id=", ".join([*operations, *parts[1:]]))


def program(operations, step, split, as_arrays):
    before, after = step
    lines = [*map(ROW_OPERATIONS.get, operations), before, SPLITS[split], "k = 5", after, AS_TABLES]
    lines += [AS_ARRAYS * as_arrays, "it = knn(k).fit(X_train, y_train)"]
    return "\n".join([*lines, "it.score(X_test, y_test)"])


def found_in_a_lab(code, folder):
    path = folder / "answer.py"
    path.write_text(
        f"{START}\ndef answer(t):\n{textwrap.indent(code, '    ')}\n    return locals()"
    )
    try:
        checks.no_leakage(TASK.answer(runpy.run_path(path)["answer"], "it"))
    except checks.Failure as failure:
        return [failure.finding]
    return []


def found_in_an_audit(code):
    cells = [(1, START), (2, f't = pd.read_csv("flats.csv")\n{code}')]
    files = {"flats.csv": TABLE.to_csv(index=False).encode()}
    outcome = audit_code(AuditedCode(cells, files, RunSettings(Limits(), 42, [*files]), {}))
    assert outcome.why_untested == ""
    return outcome.findings


@pytest.mark.parametrize(("operations", "step", "split", "arrays"), [*compositions(SOUND, 0)])
def test_sound_programs_are_clean(operations, step, split, arrays, tmp_path):
    code = program(operations, SOUND[step], split, arrays)
    assert (found_in_a_lab(code, tmp_path), found_in_an_audit(code)) == ([], [])


@pytest.mark.parametrize(("operations", "step", "split", "arrays"), [*compositions(LEAKING, 1)])
def test_a_leak_gets_the_same_kind_and_line(operations, step, split, arrays, tmp_path):
    code = program(operations, LEAKING[step], split, arrays)
    [in_lab], [in_audit] = found_in_a_lab(code, tmp_path), found_in_an_audit(code)
    assert (in_lab.kind, in_lab.excerpt) == (in_audit.kind, in_audit.excerpt)
    assert step in in_lab.excerpt
