"""In cross-validation, every step is fitted again without the fold that it is judged on."""

import numpy as np
import pandas as pd

from pipegrade.checks.leakage.batches import far_rows, place_in_call
from pipegrade.checks.probing import probes
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.rows import is_continuous

_ROWS, _FOLDS = 200, 5


def refits_in_each_fold(answer: Answer) -> None:
    """A student's cross-validation fits every step again in each fold.

    `answer` is a function of rows, labels and folds that returns each row's held-out prediction.
    The folds are pairs of training and held-out positions, as scikit-learn's `cv` takes them. On
    200 rows, a prediction must depend neither on its fold's labels nor on its fold's other rows. A
    scaler before a plain regression leaks nothing, wherever it is fitted, so ask for a model that
    depends on the scale.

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

    def predictions(rows: pd.DataFrame, labels: pd.Series) -> np.ndarray:
        result = answer.called(rows, labels, folds)
        result.require()
        seen = result.seen("numbers", None).features
        if seen is None or len(seen) != len(rows) or not seen.size:
            raise result.failure(
                "wrong-value",
                f"{result.label} is not one number for each row",
                f"Given {len(rows)} rows, it returned something else than {len(rows)} predictions.",
                "Return the predictions themselves, in the order of the rows, and not a score.",
            )
        return seen[watched, -1]

    far = far_rows(rows.iloc[changed], data.table, data.features)
    for name in (name for name in far if is_continuous(rows[name])):
        far.loc[changed[0], name] = 2 * rows[name].max() - rows[name].min()  # a new maximum
    # The real labels may leave no doubt about which columns a step chooses. Shuffled ones do.
    shuffled = labels.sample(frac=1, random_state=0).reset_index(drop=True)
    tilted = _tilted(rows, shuffled, folds[0][1])
    moved = pd.concat([rows.drop(changed), far]).sort_index()
    trials = {
        "labels": ((rows, shuffled), (rows, tilted)),
        "other rows": ((rows, labels), (moved, labels)),
    }
    for what, (usual, given) in trials.items():
        before = predictions(*usual)
        if not probes.differs(before, predictions(*given)).any():
            continue
        if probes.differs(before, predictions(*usual)).any():
            answer.work.cannot_judge(
                f"{answer.label} could not be tested for leakage: it is random."
            )
            return
        first, second = (answer.called(*each, folds).route for each in (usual, given))
        calls = [("numbers", {"route": first}), ("numbers", {"route": second})]
        raise answer.failure(
            "outside-cv",
            f"{answer.label} fits a step on held-out rows",
            f"A step learns from the {what} of the fold that it then predicts, so the score is no "
            "longer one for unseen rows.",
            "Cross-validate the whole pipeline, on the folds that you are given, so that the "
            "preprocessing is fitted again in each fold and not once beforehand.",
            place=place_in_call(answer.work, calls, np.setdiff1d(positions, watched)),
        )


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
