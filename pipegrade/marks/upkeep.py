"""The steps that pipegrade itself adds to the log when the class changes under the entries."""

from pipegrade.marks.entries import ACCEPTED, COLUMNS, EXTENSION, LATE, TOTAL, Column, Key
from pipegrade.marks.log import Entry, Step, Work
from pipegrade.marks.mark_record import Record
from pipegrade.marks.owners import Owners
from pipegrade.marks.versions import ANY_VERSION, is_same_work

PERSONAL = (LATE, EXTENSION, TOTAL)
"""These are about a student. A question's mark is about the work, whoever shares it."""
_BEFORE_THE_GROUPS = (
    "was made for one student before the groups were known, and stays theirs. "
    "Say whether the whole group gets {} too"
)


def keep_up(record: Record, owners: Owners, work: dict[str, Work]) -> None:
    """Note what work there is now, and keep each entry with whom and what it was made for."""
    log = record.log
    gone = dict.fromkeys(log.owners_of_work, Work())
    changed = {owner: now for owner, now in (gone | work).items() if now != log.work(owner)}
    if changed:
        record.add(Step(source="pipegrade", work=changed))
    for find_entries in (_with_present_version, _kept_personal, _moved_to_partner):
        entries = []
        for key in log.keys:
            if key.scope != "rubric" and owners.knows(key):
                entries += find_entries(record, owners, key)
        if entries:
            record.add(Step(source="pipegrade", entries=entries))


def _with_present_version(record: Record, _: Owners, key: Key) -> list[Entry]:
    """Tie an entry to the work once more is known of that, so that a later change shows."""
    standing, version = record.log.standing(key, "mark"), record.version(key)

    if not any(_is_vague(entry, version) for entry in standing):
        return []
    entries = []
    for entry in standing:
        about = version if _is_vague(entry, version) else entry.about
        entries.append(entry.but(about=about).replacing(standing))
    return entries


def _is_vague(entry: Entry, version: str) -> bool:
    """Tell whether an entry is about the present work, but says less of it than `version`."""
    if entry.about == ANY_VERSION:
        return True
    if entry.is_blank or version in ("", entry.about):
        return False
    return is_same_work(entry.about, version)


def _kept_personal(record: Record, owners: Owners, key: Key) -> list[Entry]:
    """Keep for one student what was entered before their submission turned out to be a group's.

    Whether the partners get the same is unknown, so for them it becomes a conflict with nothing.
    """
    if key.scope != "group" or key.question not in PERSONAL:
        return []
    hand_in, person = owners.hand_ins[key.owner], owners.people.get(key.owner)
    if not hand_in.is_shared or person is None or person.own is not hand_in:
        return []
    entries = []
    for column in COLUMNS:
        entries += _parted(key, column, record.log.standing(key, column))
    return entries


def _parted(key: Key, column: Column, standing: list[Entry]) -> list[Entry]:
    """Move a cell's personal entries to the student's own row, and say what the group keeps."""
    personal, left = [], []
    for entry in standing:
        if _is_personal(entry):
            personal.append(_moved(entry, key._replace(scope="alone")))
        else:
            left.append(entry)
    if not personal:
        return []
    if column == "mark" and all(entry.is_blank for entry in left):
        doubt = _BEFORE_THE_GROUPS.format(repr(personal[-1].value))
        offered = personal[-1].but(key=key, doubt=doubt)
        left = [offered, offered.but(value="")]
    elif not left:
        left = [Entry(key=key, column=column)]
    return personal + [entry.replacing(standing) for entry in left]


def _is_personal(entry: Entry) -> bool:
    accepts_the_work = entry.column == "mark" and entry.value == ACCEPTED
    return entry.is_solo and not entry.is_blank and not accepts_the_work


def _moved_to_partner(record: Record, owners: Owners, key: Key) -> list[Entry]:
    """A submission gets another id when its student adds a partner on Gradescope."""
    if key.scope != "group" or owners.hand_ins[key.owner].id == key.owner:
        return []
    new_key = key._replace(owner=owners.hand_ins[key.owner].id)
    entries = []
    for column in COLUMNS:
        standing = record.log.standing(key, column)
        if not all(entry.is_blank for entry in standing):
            entries += [_moved(entry, new_key) for entry in standing]
            entries.append(Entry(key=key, column=column).replacing(standing))
    return entries


def _moved(entry: Entry, key: Key) -> Entry:
    return entry.but(key=key, is_solo=False).replacing([])
