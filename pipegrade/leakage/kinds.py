"""The kinds of leak: which one an origin is, and what its author is told."""

from typing import NamedTuple

from pipegrade.leakage.locate import Origin
from pipegrade.leakage.record import Step
from pipegrade.leakage.traces import column_of
from pipegrade.leakage.verdicts import Leak
from pipegrade.results import Finding, Worth
from pipegrade.runner.work import CodePlace


class Words(NamedTuple):
    title: str
    what: str
    """What the line does."""
    why: str
    hint: str


WHY = "A score on rows that have shaped the model says too little about rows that haven't."
_UNLIKE = "The test rows are then prepared in another way than the training rows, and new rows too."
_MOST_COLUMNS_OF_A_FEATURE = 3

WORDS = {
    "all-rows-statistic": Words(
        "A statistic comes from all rows",
        "{call} works something out from {rows}.",
        WHY,
        "Split first. Then work it out from {train} alone, best in a step of the pipeline.",
    ),
    "category-list": Words(
        "A list of categories comes from all rows",
        "{call} lists the categories of {rows}.",
        "The model then knows categories that only the test rows have.",
        "Let an encoder in the pipeline learn the categories from {train}, and have it ignore "
        "unknown ones.",
    ),
    "test-statistic": Words(
        "The test rows' own statistic is used",
        "{call} works something out from the test rows.",
        _UNLIKE,
        "Take the number from {train}, and use that same number for the test rows.",
    ),
    "fit-on-test": Words(
        "A step is fitted on test rows",
        "This line fits on {rows}.",
        WHY,
        "Split first, and fit on {train} only. Test rows only go to `transform` and `predict`.",
    ),
    "second-fit": Words(
        "There is a second fit, on the test rows",
        "This line fits on the test rows themselves, in place of what the training rows taught.",
        _UNLIKE,
        "Fit once, on {train}. For the test rows call `transform`, and not `fit_transform`.",
    ),
    "chosen-by-test": Words(
        "The test score decides a choice",
        "This line chooses by a score that test rows go into.",
        "The winner is partly just lucky on these rows, so its test score is too good.",
        "Choose by cross-validation on {train}, and use the test rows once, at the end.",
    ),
    "adjusted-predictions": Words(
        "The predictions are adjusted with the test rows",
        "{call} works something out from {rows}, and the predictions are changed by it.",
        "The predictions then rest on what they are tested against. New rows come without that.",
        "Take a threshold, a limit or a correction from {train} alone.",
    ),
    "label-feature": Words(
        "The test rows' labels go into the features",
        "{call} uses the labels of {rows}.",
        "The model then sees some of the answers that it is tested on. New rows come without them.",
        "Split first, and use the labels of the training rows only.",
    ),
    "own-label": Words(
        "A row's own label goes into its features",
        "This line makes a feature of each row from that row's label.",
        "The test rows then carry the answers that they are tested on. New rows come without them.",
        "Prepare every row without looking at its label, in {train} too.",
    ),
    "cut-by-rank": Words(
        "Rows are dropped by their rank among all rows",
        "This line picks rows by their rank among {rows}.",
        "Which training rows stay then depends on the test rows, and hard test rows are gone.",
        "Split first, and drop rows from {train} only.",
    ),
    "outside-cv": Words(
        "Something is learned outside the cross-validation",
        "This line learns from all the rows that are later divided into folds.",
        WHY,
        "Make it a step of a `Pipeline`, and cross-validate the pipeline on unprepared rows.",
    ),
    "copied-rows": Words(
        "Rows are copied before they are split",
        "This line adds copies or blends of rows, which later fall on both sides of a split.",
        "The model is then scored on rows that it was trained on.",
        "Split first, and oversample only the training rows. In a cross-validation, do so inside "
        "each fold.",
    ),
    "shared-rows": Words(
        "Test rows are training rows too",
        "With this line, {held_out} of the rows that score the model are also trained on.",
        WHY,
        "Give each row to one side only, as `train_test_split` does.",
    ),
    "batch-statistic": Words(
        "A step learns from the rows that it is given",
        "What this code makes of a row depends on the other rows that come with it.",
        _UNLIKE,
        "Learn every statistic, type and list of categories in `fit`, and only apply it in "
        "`transform`. A function in a `FunctionTransformer` must treat each row on its own.",
    ),
}


def kind_of(origin: Origin, target: str | None = None, by_folds: bool = False) -> str:
    step = origin.step
    rows, held_out = _counts(origin)
    has_only_test_rows = held_out == rows and not by_folds
    if origin.is_own_label:
        return "own-label"
    if _adjusts_predictions(origin):
        return "adjusted-predictions"
    if origin.is_score and not _only_sums_predictions_up(origin):
        return "chosen-by-test"
    if "predict" in step.facts:
        return "batch-statistic"
    if origin.is_about_categories and not has_only_test_rows:
        return "category-list"
    if by_folds:
        return "outside-cv"
    if "fit" in step.facts:
        return _kind_of_fit(step)
    if "selection" in step.facts:
        return "cut-by-rank"
    if _is_about_the_target(step, target) and not origin.is_filter:
        return "label-feature"
    return "test-statistic" if has_only_test_rows else "all-rows-statistic"


def _adjusts_predictions(origin: Origin) -> bool:
    """A statistic of the predictions alone, such as their median, may well rank them."""
    if origin.part != "metric" or origin.is_predicted_from:
        return False
    if origin.choice or origin.is_about_categories:
        return False
    return bool(origin.step.facts & {"summary", "fit", "of errors"})


def _only_sums_predictions_up(origin: Origin) -> bool:
    """One model's predictions may be another's input, and their mean is then a statistic."""
    step = origin.step
    if origin.choice or "of errors" in step.facts:
        return False
    return step.is_call and len(step.counts) == 1


def _kind_of_fit(step: Step) -> str:
    has_training_rows = any(rows > held_out for rows, held_out in step.counts)
    return "fit-on-test" if has_training_rows else "second-fit"


def _is_about_the_target(step: Step, target: str | None) -> bool:
    columns = set(map(column_of, step.held))
    return target in columns and len(columns) <= _MOST_COLUMNS_OF_A_FEATURE


def may_join_test_rows(origin: Origin, kind: str) -> bool:
    """A lag, or a mean within one patient, may well join test rows with each other."""
    if "within groups" in origin.step.facts:
        return kind != "label-feature"
    return kind == "all-rows-statistic" and "summary" not in origin.step.facts


def leaks_at(origins: list[Origin], target: str | None, by_folds: bool) -> list[Leak]:
    """Give one leak for each place."""
    leaks: dict[tuple[int | None, int | None, str], Leak] = {}
    for origin in origins:
        kind, step = kind_of(origin, target, by_folds), origin.step
        place = (
            _place_of_choice(origin, origins) if kind == "chosen-by-test" else step.place.in_code
        )
        leak = Leak(kind, place, step.name if step.is_call else "", *_counts(origin))
        key = (place.cell, place.line, "" if kind == "chosen-by-test" else place.excerpt)
        leak = leaks.setdefault(key, leak)
        is_repairable = kind != "chosen-by-test" and step.facts & {"fit", "summary"}
        if is_repairable and kind not in ("outside-cv", "test-statistic"):
            leak.sites = tuple(dict.fromkeys([*leak.sites, step.place.site]))
    return list(leaks.values())


def finding_for(leak: Leak, train: str, table_length: int = 0) -> Finding:
    """`train` is what the author calls the training rows."""
    words = WORDS[leak.kind]
    rows = "rows that include test rows"
    if leak.rows > leak.held_out > 0:
        all_of = "all " if leak.rows == table_length else ""
        rows = f"{all_of}{leak.rows} rows, and {leak.held_out} of them are test rows"
    call = f"`{leak.call}`" if leak.call.isidentifier() and leak.call[0] != "_" else "This line"
    sentences = [words.what.format(call=call, rows=rows, held_out=leak.held_out), words.why]
    if leak.worth:
        sentences.append(_both_scores(leak.worth))
    return Finding(
        code="leakage",
        kind=leak.kind,
        title=words.title,
        message=" ".join(sentences),
        hint=words.hint.format(train=train),
        worth=leak.worth,
        **leak.place._asdict(),
    )


def _both_scores(worth: Worth) -> str:
    own, repaired = f"{worth.with_leak:.3g}", f"{worth.without_leak:.3g}"
    if own == repaired:
        return f"Here the {worth.metric} is {own} with the leak and without, so no score shows it."
    return f"The {worth.metric} is {own}; without the leak it is {repaired}."


def _counts(origin: Origin) -> tuple[int, int]:
    return next((each for each in origin.step.counts if each[1]), (0, 0))


def _place_of_choice(origin: Origin, origins: list[Origin]) -> CodePlace:
    """Either line may be the one to change, so the score is quoted below the choice."""
    score = origin.step.place
    choices = [each.choice for each in origins if each.choice and each.step.place == score]
    choice = min(choices)[1] if choices else score
    if score[1:] == choice[1:]:
        return score.in_code
    scoring = score.excerpt.split("\n")
    scoring = [line for line in scoring if origin.step.name in line][:1] or scoring[:1]
    lines = [*choice.excerpt.split("\n")[:3], f"# by this score: {scoring[0].strip()}"]
    return CodePlace(choice.cell, choice.line, "\n".join(lines))
