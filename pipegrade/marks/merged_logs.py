"""Taking in a second log, as a synced folder leaves where two computers wrote at the same time.

Its steps are added to ours, and still replace only what their authors saw. So what the two logs
disagree on is a conflict like any other. A step keeps its origin, and is never added twice.
"""

from pipegrade.errors import UserError
from pipegrade.marks.entries import DIRECTION, Key
from pipegrade.marks.log import LOG_NAME, Entry, Log, Step


def merge_log(other: Log, log: Log) -> None:
    """Add to `log` the steps that only `other` has."""
    numbers = {step.first_revision: step.number for step in log.steps}
    if other.steps and other.steps[0].first_revision not in numbers:
        raise UserError(
            f"{other.path} has nothing in common with {LOG_NAME}. Keep the one that counts as "
            f"{LOG_NAME}, and move the other out of that folder."
        )
    merger = _Merger(log)
    for step in other.steps:
        if step.first_revision in numbers:
            merger.note(step, log.step(numbers[step.first_revision]))
        else:
            merger.add(step, log.number_of(other.step(step.view).revision) if step.view else 0)


class _Merger:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._numbers: dict[int, int] = {}
        """Our number for each step of the other log."""
        self._items: dict[Key, Key] = {}
        """Our key for each of its rubric items."""

    def note(self, theirs: Step, ours: Step) -> None:
        self._numbers[theirs.number] = ours.number
        for their_entry, our_entry in zip(theirs.entries, ours.entries, strict=True):
            if their_entry.key.scope == "rubric":
                self._items.setdefault(their_entry.key, our_entry.key)

    def add(self, step: Step, view: int) -> None:
        for entry in step.entries:
            self._name_a_new_item(entry.key, step)
        added = Step(
            source=step.source,
            entries=[self._translated(entry) for entry in step.entries],
            window=step.window,
            gesture=step.gesture,
            undoes=self._ours(step.undoes),
            view=view,
            origin=step.first_revision,
            time=step.time,
        )
        self._log.append(added)
        self.note(step, added)

    def _name_a_new_item(self, key: Key, step: Step) -> None:
        """Two items that got the same id on two computers stay two."""
        is_new_item = key.scope == "rubric" and key.owner != DIRECTION and key not in self._items
        if is_new_item and self._log.history(key):
            self._items[key] = key._replace(owner=f"{key.owner}-{step.first_revision}")

    def _translated(self, entry: Entry) -> Entry:
        items = [Key(name, entry.key.question, "rubric") for name in entry.rubric]
        return entry.but(
            key=self._items.get(entry.key, entry.key),
            rubric=tuple(self._items.get(item, item).owner for item in items),
            replaces=self._ours(entry.replaces),
        )

    def _ours(self, numbers: list[int]) -> list[int]:
        return [self._numbers[number] for number in numbers if number in self._numbers]
