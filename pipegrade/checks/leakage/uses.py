"""A lab's named answer as a use of rows, for the leakage engine."""

from collections.abc import Callable

import numpy as np

from pipegrade.checks.probing import sides
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.probing.sides import HeldOut
from pipegrade.leakage import worth
from pipegrade.leakage.dependencies import statements_behind
from pipegrade.leakage.engine import DISTURBED, UNREADABLE, Incomparable, Uses, find_leaks
from pipegrade.leakage.kinds import finding_for, kind_of, may_join_test_rows
from pipegrade.leakage.locate import Difference, Origin
from pipegrade.leakage.overlap import copied_rows
from pipegrade.leakage.record import Record, Statement, each_once, record_of
from pipegrade.leakage.untested import unfinished_table
from pipegrade.leakage.verdicts import Clean, Leak, Leaks, Untested, Verdict
from pipegrade.runner.work import Work
from pipegrade.runner.worker.recorder.orders import MADE_UP, ROWS, Orders, Reach, known, pack

Compare = Callable[[Answer, Answer, "AnswerUses"], list[Difference]]
"""Takes the answer in two runs, and says how it differs. It may raise `Incomparable`."""
_SPLIT_AGAIN = Untested(
    "The notebook splits more than once, and it has seen rows of the latest test set."
)


class AnswerUses(Uses):
    def __init__(self, answer: Answer, held_out: HeldOut, compare: Compare) -> None:
        self.answer, self.held_out, self._compare = answer, held_out, compare
        rows = held_out.surely_test
        kept = rows[: len(rows) // 4]
        self.twin = Orders(
            held_out=pack(rows),
            kept=len(kept),
            relabelled=b"" if _holds_rows(answer) else pack(kept),
            reach=Reach.NEW_CATEGORIES,
            target=answer.data.target,
            reverses=True,
        )
        self.saw_earlier_split = False

    @property
    def alike(self) -> np.ndarray:
        """The positions among the test rows of those that a twin leaves alone."""
        return np.flatnonzero(np.isin(self.held_out.test, self.twin.held_out_ids[: self.twin.kept]))

    def in_variable(self, answer: Answer, part: str = "model") -> Difference:
        return Difference(part, question={"route": answer.route, "orders": tuple(self.twin)})

    def differences(self, first: Work, second: Work) -> list[Difference]:
        try:
            return self._compare(self.answer.within(first), self.answer.within(second), self)
        except Failure:
            raise Incomparable("it can't be used") from None

    def is_altered(self, first: Work, second: Work) -> bool:
        own, other = (sides.named_sides(work, self.answer.data.split) for work in (first, second))
        if own is None or other is None:
            return not second.new_errors()
        return not own.test.equals(other.test)

    def statements(self, record: Record) -> list[Statement]:
        return statements_behind(record, [self.answer.name, *self.answer.data.split])

    def is_leak(self, origin: Origin) -> bool:
        kind = kind_of(origin)
        if kind != "chosen-by-test" and self._has_rows_of_an_earlier_split(origin):
            self.saw_earlier_split = True
            return False
        is_within_test_rows = origin.part == "test" and may_join_test_rows(origin, kind)
        return not origin.is_counted and not is_within_test_rows

    def _has_rows_of_an_earlier_split(self, origin: Origin) -> bool:
        """Then today's test rows may have been the answer's honest training rows."""
        for _, training, test in record_of(self.answer.work).splits():
            counts = len(training), int(np.isin(training, self.held_out.test).sum())
            if counts in origin.step.counts and 0 < counts[1] < len(self.held_out.test):
                return bool(np.isin(test, self.held_out.train).any())
        return False


def _holds_rows(answer: Answer) -> bool:
    """An answer that is a table may well have the labels among its columns."""
    if answer.require() != "value":
        return False
    parts, _ = answer.work.ask("parts", route=answer.route, orders=tuple(Orders()))
    return any(digest.startswith(ROWS) for digest in parts.values())


def original(answer: Answer) -> Answer:
    work = answer.work.original()
    if work is None:
        raise TypeError(
            "A leakage check runs your code again on other test rows. In place of a dict, give "
            "Task.answer a function that takes the table, splits it, and returns the dict."
        )
    return answer.within(work)


def dependence_on_test_rows(answer: Answer, compare: Compare) -> Verdict:
    base = original(answer)
    try:
        return _verdict(base, compare)
    except UNREADABLE:
        return DISTURBED


def report(answer: Answer, verdict: Verdict) -> None:
    """Raise a leak as a finding, and ask a person to look at what is untested."""
    if isinstance(verdict, Untested):
        answer.work.cannot_judge(
            f"{answer.label} could not be tested for leakage. {verdict.reason}"
        )
    if isinstance(verdict, Leaks):
        answer.work.leaking.add(answer.name)
        leak = verdict.found[0]
        finding = finding_for(leak, f"`{answer.data.split[0]}`", len(answer.data.table))
        failure = answer.failure(
            "leakage",
            finding.title,
            finding.message,
            finding.hint,
            kind=leak.kind,
            place=leak.place,
        )
        failure.finding.worth = leak.worth
        raise failure


def _verdict(answer: Answer, compare: Compare) -> Verdict:
    work, data = answer.work, answer.data
    held_out = sides.held_out_rows(work, data.split, data.table)
    if held_out is None:
        return Untested("The notebook doesn't show which rows of its table are test rows.")
    uses = AnswerUses(answer, held_out, compare)
    verdict = _leak_in_the_split(answer, held_out) or find_leaks(work, uses)
    if isinstance(verdict, Leaks):
        _add_worth(answer, uses, verdict.found[0])
    if not isinstance(verdict, Clean):
        return verdict
    if uses.saw_earlier_split:
        return _SPLIT_AGAIN
    needed = uses.statements(record_of(work))
    reason = unfinished_table(needed) or _dropped_test_rows(answer, held_out)
    return Untested(reason) if reason else verdict


def _leak_in_the_split(answer: Answer, held_out: HeldOut) -> Leaks | None:
    shared = int(np.isin(known(held_out.test), held_out.train).sum())
    if not shared and MADE_UP not in held_out.test:
        return None
    if held_out.copied_at:
        return Leaks([copied_rows(held_out.copied_at)])
    if len(each_once(held_out.train)) < len(known(held_out.train)):
        return None  # a merge has repeated them, each time with other values
    return Leaks([Leak("shared-rows", answer.work.place_of(answer.data.split[0]), held_out=shared)])


def _add_worth(answer: Answer, uses: AnswerUses, leak: Leak) -> None:
    record = record_of(answer.work)
    if leak.sites and record.of("score"):
        fit = answer.work.ask("parts", route=answer.route, orders=tuple(uses.twin))[1]
        scores = worth.scores_of(record, {fit}, uses.held_out.surely_test)
        orders = worth.with_repairs(Orders(), [leak], uses.twin.held_out)
        leak.worth = worth.worth_of(answer.work, orders, scores)


def _dropped_test_rows(answer: Answer, held_out: HeldOut) -> str:
    """Rows that were held out may since have become validation rows, but mustn't just be gone."""
    record, picked = record_of(answer.work), []
    for event in record.of("selection"):
        ids = record.ids(event)
        picked += [ids[record.array(side)] for side in event.sides if len(ids)]
    unused = [rows for rows in picked if not np.isin(rows, held_out.train).any()]
    elsewhere = [rows for rows in unused if not np.isin(rows, held_out.test).any()]
    for rows in (each for each in unused if np.isin(held_out.test, each).all()):
        if dropped := len(np.setdiff1d(rows, np.concatenate([held_out.test, *elsewhere]))):
            return (
                f"{dropped} of the rows that the split held out are missing from "
                f"`{answer.data.split[1]}`. A score without the hard rows is too good."
            )
    return ""
