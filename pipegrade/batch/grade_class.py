"""One run of `pipegrade grade`: from a download to a results folder."""

from contextlib import ExitStack, closing
from pathlib import Path

from pipegrade.batch.filing import Filed, file_download
from pipegrade.batch.inputs import Inputs, shared_inputs
from pipegrade.batch.older_folders import bring_up_to_date
from pipegrade.batch.plan import Plan
from pipegrade.batch.pool import LocalPool, Pool, default_jobs, grade_on
from pipegrade.batch.store import LOG_NAME, SUBMISSION_NAME, Store
from pipegrade.batch.terminal import ProtectionNotice, count, progress, say, say_list, say_summary
from pipegrade.intake.download import PLAIN, open_download
from pipegrade.intake.head_count import check_head_count
from pipegrade.intake.student import Student
from pipegrade.lab import Lab
from pipegrade.marks.cell_text import in_words
from pipegrade.marks.class_options import GivenOptions
from pipegrade.marks.classes import ClassGrades, upgrade_marks
from pipegrade.marks.folder import STUDENTS, Roster, locked
from pipegrade.reports.update import write_reports
from pipegrade.runner.worker.confine import available_protections
from pipegrade.text import printable

OUTDATED = (
    "This score is from before the lab's tests or configuration changed, and the student isn't "
    "in the latest download. Grade their submission again."
)


def grade_class(
    lab: Lab,
    submissions: Path | None,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    given: GivenOptions,
) -> ClassGrades:
    """Put the submissions on file, if any are given, and grade all on file that needs it."""
    with ExitStack() as stack, ExitStack() as reading:
        download = None
        if submissions:
            download = reading.enter_context(open_download(submissions, lab.name, out))
            check_head_count(download, lab)
        # Before anything is written, so that a wrong address changes nothing.
        cluster = stack.enter_context(closing(_connect(scheduler, jobs))) if scheduler else None
        stack.enter_context(locked(out))

        store = Store(out, lab)
        roster = store.roster()
        upgrade_marks(out)
        bring_up_to_date(roster, store)
        filed = file_download(download, lab, roster, store) if download else None
        given.remember(out, lab.name)
        # Each step lets go of what it holds for every student before the next one begins.
        reading.close()
        del download
        _grade_on_file(lab, store, roster, filed, cluster, jobs)
        _say_changes(store, roster)
        del roster
        grades = write_reports(out)
    say_summary(grades, out)
    return grades


def _connect(address: str, jobs: int | None) -> Pool:
    from pipegrade.batch.cluster import ClusterPool

    return ClusterPool(address, at_most=jobs)


def _grade_on_file(
    lab: Lab,
    store: Store,
    roster: Roster,
    filed: Filed | None,
    cluster: Pool | None,
    jobs: int | None,
) -> None:
    # A cluster's protections are its workers', and come with their results.
    protections = {} if cluster else available_protections()
    inputs = shared_inputs(lab)
    plan = Plan(lab, store, inputs, protections)
    without_files = 0
    for student in roster.students:
        student.review = [reason for reason in student.review if reason != OUTDATED]
        if filed and student.id in filed.refusals:
            plan.add_refusal(student, filed.refusals[student.id])
        elif (files := store.files(student)) is not None:
            plan.add(student, files)
        else:
            without_files += 1
            _flag_if_outdated(student, store, inputs)
    store.begin(roster)

    _say_plan(plan, roster, filed, without_files, store.out)
    notice = ProtectionNotice()
    notice.say(protections)
    _grade_planned(plan, _secrets(store, roster), cluster, jobs, notice)
    store.end()


def _secrets(store: Store, roster: Roster) -> list[Path]:
    """List what student code must not read: the results folder, and every download."""
    sources = {student.source for student in roster.students}
    return [(store.out / source).resolve() for source in sorted({"", *sources})]


def _grade_planned(
    plan: Plan,
    secrets: list[Path],
    cluster: Pool | None,
    jobs: int | None,
    notice: ProtectionNotice,
) -> None:
    submissions = len(plan.first_tries()) + len(plan.retries())
    if not submissions:
        return
    if cluster:
        _run_and_retry(plan, cluster, secrets, notice)
        return
    with closing(LocalPool(min(jobs or default_jobs(), submissions))) as pool:
        _run_and_retry(plan, pool, secrets, notice)


def _run_and_retry(plan: Plan, pool: Pool, secrets: list[Path], notice: ProtectionNotice) -> None:
    _run(plan, [plan.first_tries()], pool, secrets, notice)
    if retries := plan.retries():
        say(f"Trying {count(plan.students(retries), 'student')} again, fewer at a time.")
        # A pool holds two orders for each job, so this leaves half of its jobs idle.
        step = max(1, pool.capacity() // 4)
        batches = [retries[at : at + step] for at in range(0, len(retries), step)]
        _run(plan, batches, pool, secrets, notice)


def _run(
    plan: Plan, batches: list[list[str]], pool: Pool, secrets: list[Path], notice: ProtectionNotice
) -> None:
    with progress(sum(map(plan.students, batches))) as advance:
        for batch in batches:
            for outcome in grade_on(pool, plan.orders(batch, secrets)):
                advance(plan.finish(outcome))
                notice.say(outcome.result.protections)


def _flag_if_outdated(student: Student, store: Store, inputs: Inputs) -> None:
    record = store.record(student.id)
    if record is None or record.score is None:
        return
    if {"tests", "configuration"} & set(inputs.changed_since(record.inputs)):
        student.review.append(OUTDATED)


def _say_plan(plan: Plan, roster: Roster, filed: Filed | None, without: int, out: Path) -> None:
    students = len(roster.students)
    parts = [f"{number} {why}" for why, number in plan.reasons.items()]
    if unchanged := students - without - plan.reasons.total():
        parts.append(f"{unchanged} graded already")
    if without:
        parts.append(f"{without} without files")
    if filed:
        _say_filed(filed, roster, out)
    say(f"On file: {count(students, 'student')} ({', '.join(parts)}).")
    if without and not filed:
        say("To grade those without files again, give their download as SUBMISSIONS.")


def _say_filed(filed: Filed, roster: Roster, out: Path) -> None:
    source = "a plain folder" if filed.system == PLAIN else f"a {filed.system} download"
    say(f"{roster.lab.name}: {count(len(filed.students), 'student')} in {source}.")
    if filed.system == PLAIN:
        say(f"Each folder or file is one student: {in_words(filed.students, most=5)}.")
    if len(filed.nameless) > 1:
        say(
            f"Warning: nothing says whose {in_words(filed.nameless)} are, or whether someone has "
            "two of them. To fill a gradebook, name each file with its student's id, and grade "
            "them into a new folder."
        )
    elif filed.named_alike:
        say(
            f"Warning: {in_words(filed.named_alike)} are named alike, but each counts as a "
            "student. If someone has two, take the one that doesn't count out of the submissions, "
            f"delete its folder in {out / STUDENTS}, and run this again."
        )
    if others := len(roster.students) - len(filed.students):
        say(f"Keeping {count(others, 'other student')} from earlier runs.")
    if filed.replaced:
        say(f"These files replace earlier ones: {in_words(filed.replaced, most=20)}.")
    say_list("Keeping a later submission than this download's", filed.superseded, out)
    if filed.superseded:
        path = out / STUDENTS / "ID" / SUBMISSION_NAME
        say(f"To take the download's instead, delete {path} and run this again.")
    if roster.ignored:
        say(f"Not used: {count(len(roster.ignored), 'file')}, listed in {out / 'report.html'}.")


def _say_changes(store: Store, roster: Roster) -> None:
    """List the changes of this run, and of an interrupted one that never got to list them."""
    lines = [
        printable(f"{change.at}  {change.describe(student.id)}")
        for student in roster.students
        if (record := store.record(student.id))
        for change in record.history
    ]
    undated = [line.partition("  ")[2] for line in store.log(lines)]
    say_list("Scores that moved", undated, store.out / LOG_NAME)
