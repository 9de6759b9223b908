"""In cross-validation, every step is fitted again without the fold that it is judged on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipegrade.checks.leakage.batches import far_rows, place_in_call
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.rows import is_continuous
from pipegrade.checks.undecided import cannot_tell

_ROWS, _FOLDS = 200, 5
_KNOWN_VALUES = 15
_Given = tuple[pd.DataFrame, pd.Series]


def refits_in_each_fold(answer: Answer) -> None:
    """A student's cross-validation fits every step again in each fold.

    `answer` is a function of rows, labels and folds that returns each row's held-out prediction.
    The folds are pairs of training and held-out positions, as scikit-learn's `cv` takes them. On
    200 rows, a prediction must depend neither on its fold's labels nor on its fold's other rows.
    Columns that have a gap anywhere in the table are also tried with many. A scaler before a plain
    regression leaks nothing, wherever it is fitted, so ask for a model that depends on the scale.

    Codes: `outside-cv`, `wrong-value`.

    Example:
        checks.refits_in_each_fold(task.answer(env, "held_out_predictions"))
    """
    data = answer.data
    picked = np.random.RandomState(0).permutation(len(data.table))[:_ROWS]
    table = data.table.iloc[picked].reset_index(drop=True)
    rows, labels, positions = table[data.features], table[data.target], np.arange(len(table))
    folds = [(np.setdiff1d(positions, held), held) for held in np.array_split(positions, _FOLDS)]
    watched, changed = np.array_split(folds[0][1], 2)
    validation = _Validation(answer, folds, watched)

    # The real labels may leave no doubt about which columns a step chooses. Shuffled ones do.
    shuffled = labels.sample(frac=1, random_state=0).reset_index(drop=True)
    tilted = _tilted(rows, shuffled, folds[0][1])
    validation.require_same("labels", (rows, shuffled), (rows, tilted))

    far = far_rows(rows.iloc[changed], data.table, data.features)
    for name in (name for name in far if is_continuous(rows[name])):
        far.loc[changed[0], name] = 2 * rows[name].max() - rows[name].min()  # a new maximum
    moved = pd.concat([rows.drop(changed), far]).sort_index()
    validation.require_same("other rows", (rows, labels), (moved, labels))

    with_gaps = [name for name in data.features if data.table[name].isna().any()]
    if not with_gaps:
        return
    usual = _mostly_gaps(rows, with_gaps, changed), labels
    given = _mostly_gaps(moved, with_gaps, changed), labels
    try:
        validation.require_same("other rows", usual, given)
    except Failure as failure:
        if failure.finding.code == "outside-cv":
            raise
        cannot_tell(answer, "leakage in its imputer", "It fails on rows with many gaps.")


@dataclass
class _Validation:
    """The student's function on our folds. `watched` are some positions in the first fold."""

    answer: Answer
    folds: list[tuple[np.ndarray, np.ndarray]]
    watched: np.ndarray
    is_random: bool = False

    def require_same(self, what: str, usual: _Given, given: _Given) -> None:
        """Fail if the watched predictions follow `what`, in which the two arguments differ."""
        if self.is_random:
            return
        answer = self.answer
        before = self._predictions(*usual)
        if not probes.differs(before, self._predictions(*given)).any():
            return
        if probes.differs(before, self._predictions(*usual)).any():
            self.is_random = True
            answer.work.cannot_judge(
                f"{answer.label} could not be tested for leakage: it is random."
            )
            return
        first, second = (answer.called(*each, self.folds).route for each in (usual, given))
        calls = [("numbers", {"route": first}), ("numbers", {"route": second})]
        others = np.setdiff1d(np.arange(len(usual[0])), self.watched)
        raise answer.failure(
            "outside-cv",
            f"{answer.label} fits a step on held-out rows",
            f"A step learns from the {what} of the fold that it then predicts, so the score is no "
            "longer one for unseen rows.",
            "Cross-validate the whole pipeline, on the folds that you are given, so that the "
            "preprocessing is fitted again in each fold and not once beforehand.",
            place=place_in_call(answer.work, calls, others),
        )

    def _predictions(self, rows: pd.DataFrame, labels: pd.Series) -> np.ndarray:
        result = self.answer.called(rows, labels, self.folds)
        result.require()
        seen = result.seen("numbers", None).features
        if seen is None or len(seen) != len(rows) or not seen.size:
            raise result.failure(
                "wrong-value",
                f"{result.label} is not one number for each row",
                f"Given {len(rows)} rows, it returned something else than {len(rows)} predictions.",
                "Return the predictions themselves, in the order of the rows, and not a score.",
            )
        return seen[self.watched, -1]


def _mostly_gaps(rows: pd.DataFrame, columns: list[str], changed: np.ndarray) -> pd.DataFrame:
    """Keep so few other values that the changed rows decide a mean, a median and a mode."""
    emptied = rows.copy()
    for name in columns:
        last_known = rows[name].dropna().index[-_KNOWN_VALUES:]
        emptied[name] = rows[name].where(rows.index.isin([*changed, *last_known]))
    return emptied


def _tilted(rows: pd.DataFrame, labels: pd.Series, held: np.ndarray) -> pd.Series:
    """Give the held-out rows the extreme labels, split by the number that tells least of them."""
    numbers = rows.select_dtypes("number").rank(pct=True).fillna(0.5)
    strengths = numbers.corrwith(labels.rank()).dropna()
    is_high = np.arange(len(held)) % 2 == 0
    if len(strengths):
        weakest = strengths.abs().idxmin()
        is_high = (numbers[weakest].iloc[held] > 0.5).to_numpy() == (strengths[weakest] > 0)
    in_order = labels.dropna().sort_values()
    tilted = labels.copy()
    tilted.iloc[held] = np.where(is_high, in_order.iloc[-1], in_order.iloc[0])
    return tilted
