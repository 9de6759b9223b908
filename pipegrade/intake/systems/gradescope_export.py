"""Gradescope: a folder for each submission, and `submission_metadata.yml` to say whose it is."""

from collections.abc import Iterator
from typing import IO, Any

from pipegrade.errors import UserError
from pipegrade.intake.archive import DAMAGE
from pipegrade.intake.entry import Entry
from pipegrade.intake.listing import Item, by_top_name, inside
from pipegrade.intake.student import Student, seconds_of

METADATA = "submission_metadata.yml"
# The rest is mostly the autograder's output for every attempt, which can be hundreds of megabytes.
WANTED = {"submitters", "name", "sid", "email", "created_at", "history"}


def find_entries(items: list[Item], lab_name: str, ignored: dict[str, str]) -> list[Entry]:
    tops = by_top_name(items)
    if METADATA not in tops:
        return []
    metadata = tops[METADATA][0]
    ignored[metadata.origin] = "Gradescope's list of who handed in what"
    submissions = sorted(_read_metadata(metadata).items(), key=lambda pair: _instant(pair[1]))
    latest: dict[tuple[str, str], Entry] = {}
    replaced: list[Item] = []
    for key, submission in submissions:
        files = inside(tops.get(f"{key}/", []), f"{key}/") + tops.get(key, [])
        files += tops.get(f"{key}.zip", [])
        for student in _submitters(key, submission):
            who = (student.id, student.email)
            if who in latest:
                replaced += latest[who].items
                student.review.append(
                    f"This student is named in {latest[who].team} and in {key}. "
                    "The second is the later one, and was graded."
                )
            latest[who] = Entry(student, files, team=key)
    used = {item.origin for entry in latest.values() for item in entry.items}
    why = "replaced by a later submission"
    ignored |= {item.origin: why for item in replaced if item.open and item.origin not in used}
    return list(latest.values())


def _instant(submission: dict[str, Any]) -> float:
    return seconds_of(str(submission.get("created_at", ""))) or 0


def _submitters(key: str, submission: dict[str, Any]) -> Iterator[Student]:
    submitted_at = str(submission.get("created_at", ""))
    history = submission.get("history")
    for position, person in enumerate(submission.get("submitters") or [{}]):
        name = str(person.get("name", ""))
        sid = str(person.get("sid", ""))
        email = str(person.get("email", ""))
        made_up_id = f"{key}-{position + 1}" if position else key
        student = Student(
            id=sid or email or made_up_id,
            lms_id=sid,
            name=name,
            email=email,
            submitted_at=submitted_at,
        )
        if not (name or sid or email):
            student.review.append(f"{METADATA} doesn't say who handed in {key}.")
        if history:
            student.notes.append(
                f"Took the active one of {len(history) + 1} attempts; Gradescope exports no other."
            )
        yield student


class _OneDocument:
    """A YAML stream without the lines that end or begin a document.

    Some exports have `...` between two submissions, at which a YAML reader would stop.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._lines = (line for line in stream if line.rstrip() not in (b"...", b"---"))

    def read(self, size: int) -> bytes:
        return next(self._lines, b"")


def _read_metadata(item: Item) -> dict[str, dict[str, Any]]:
    import yaml

    try:
        if item.open:
            with item.open() as stream:
                loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
                events = yaml.parse(_OneDocument(stream), loader)
                nodes = (event for event in events if isinstance(event, yaml.NodeEvent))
                submissions = _value(next(nodes), events, {}, top=True)
                is_whole = next(nodes, None) is None
            if is_whole and all(map(_is_submission, submissions.values())):
                return submissions
    except (yaml.YAMLError, StopIteration, AttributeError, TypeError, *DAMAGE):
        pass
    raise UserError(
        f"{item.origin} is damaged, so the submissions can't be matched to students. "
        "Export the submissions from Gradescope again."
    )


def _is_submission(value: Any) -> bool:
    return all(isinstance(person, dict) for person in value.get("submitters") or [])


def _value(event: Any, events: Iterator[Any], anchors: dict[str, Any], top: bool = False) -> Any:
    """Read the wanted keys of one YAML node. Scalars stay text, so an id keeps its zeros."""
    import yaml

    value: Any
    if isinstance(event, yaml.AliasEvent):
        return anchors.get(event.anchor or "", "")
    if isinstance(event, yaml.ScalarEvent):
        is_null = event.value in ("~", "null") and not event.style
        value = "" if is_null else event.value.strip()
    elif isinstance(event, yaml.SequenceStartEvent):
        value = list(_children(events, anchors))
    else:
        value = {}
        children = _children(events, anchors)
        for symbol in children:
            # Ruby writes its symbols with a leading colon.
            key, held = symbol.lstrip(":"), next(children)
            if top or key in WANTED:
                value[key] = held
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _children(events: Iterator[Any], anchors: dict[str, Any]) -> Iterator[Any]:
    """Read the nodes of a sequence, or the keys and values of a mapping in turn."""
    import yaml

    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            return
        yield _value(event, events, anchors)
