"""Random terms, played against a simple model.

Downloads of three systems come in any order, two pages and two open spreadsheets make entries,
the groups come late, reviews are asked for, and servers are killed.
Each gradebook cell must be right or left empty.
"""

import csv
import io
import itertools
import math
import os
import random
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import pytest

from pipegrade.batch.grade_class import grade_class
from pipegrade.batch.jobs import Jobs
from pipegrade.marks.class_options import GivenOptions
from pipegrade.marks.classes import read_grades
from pipegrade.marks.entries import Key
from pipegrade.results import Graded, ReviewReason
from tests.batch.helpers import notebook, tiny_lab
from tests.marking.helpers import Window
from tests.marks.helpers import remember
from tests.marks.test_log import disk_is_full
from tests.reports.helpers import LAB, grades, read_rows, result, save_rows

SUBMITTERS, PARTNER = ["101", "103", "104"], "102"
OWN_LATENESS = Key("101", "late", "alone")
QUESTIONS = ["why", "q1", "late", "extension", "total"]
DUE = datetime(2026, 3, 14, 12)


@dataclass(frozen=True)
class Upload:
    number: int
    is_late: bool
    q1: int
    review: str
    """What a reason for review is about: nothing, `q1` or `all`."""

    @property
    def time(self):
        """The first two uploads are on time."""
        return DUE + timedelta(hours=7 * (self.number - 9001))

    @property
    def days_late(self):
        return max(0, math.ceil((self.time - DUE) / timedelta(days=1)))

    def path(self, system, student):
        return {
            "canvas": f"name_{'LATE_' * self.is_late}{student}_{self.number}_demo.ipynb",
            "blackboard": f"Lab_{student}_attempt_{self.time:%Y-%m-%d-%H-%M-%S}_demo.ipynb",
            "moodle": f"Name {student}_{student}_assignsubmission_file/demo.ipynb",
        }[system]


@dataclass
class Value:
    text: str
    upload: Upload
    is_private: bool
    author: object = None
    time: int = 0


@dataclass
class Sight:
    """What a page or a spreadsheet last saw."""

    time: int
    on_file: dict
    has_groups: bool


class Model:
    def __init__(self, system):
        self.system, self.flags = system, defaultdict(set)
        self.time, self.on_file, self.has_groups = 0, {}, False
        self.values = defaultdict(list)

    def sight(self):
        return Sight(self.time, dict(self.on_file), self.has_groups)

    def put(self, key, values, author=None):
        self.time += 1
        self.values[key] = self.values[key] + [
            replace(value, author=author, time=self.time) for value in values
        ]

    def write(self, key, text, sight, author=None):
        """An entry replaces what its author saw or wrote, and stands beside the rest."""
        self.values[key] = [
            value
            for value in self.values[key]
            if value.time > sight.time and not (author and value.author is author)
        ]
        self.put(key, [Value(text, sight.on_file[key.owner], not sight.has_groups)], author)
        self.keep_private()

    def keep_private(self):
        shared = Key("101", "late")
        private = [value for value in self.values[shared] if value.is_private and value.text]
        if self.has_groups and private:
            self.put(OWN_LATENESS, private)
            left = [value for value in self.values.pop(shared) if value not in private]
            if not any(value.text for value in left):
                left = [replace(private[-1], is_private=False), replace(private[-1], text="")]
            self.put(shared, left)

    def standing(self, key):
        """Give a cell's text and whether it is about the work on file, or None for a conflict."""
        values = self.values[key]
        if len({value.text for value in values}) > 1:
            return None
        present = self.on_file[key.owner].number
        is_current = any(value.upload.number == present for value in values)
        return (values[0].text, is_current) if values else ("", True)

    def total(self, student):
        """Give the right total, or None if it can't be known."""
        owner = "101" if student == PARTNER else student
        cells = [self.standing(Key(owner, question)) for question in QUESTIONS]
        own = self.standing(OWN_LATENESS) if student == "101" else ("", True)
        if own is None or (own[0] and own[1]):
            cells[2] = own
        if None in cells or any(text and not is_current for text, is_current in cells[:2]):
            return None
        why, q1, late, extension, ok = (text if is_current else "" for text, is_current in cells)
        upload = self.on_file[owner]
        is_settled = ok or not upload.review or (upload.review == "q1" and q1)
        days = self.days_late(upload, late, int(extension or 0))
        if not why or not is_settled or days is None:
            return None
        return (float(why) + float(q1 or upload.q1) + 4) * max(0, 1 - days / 10)

    def days_late(self, upload, entered, extension):
        if entered:
            return 0 if entered == "waived" else max(0, int(entered) - extension)
        if self.system != "canvas":
            return max(0, upload.days_late - extension)
        if len(self.flags[upload.number]) > 1 or (upload.is_late and extension):
            return None
        return int(upload.is_late)


class Term:
    def __init__(self, out, fill, monkeypatch, seed):
        self.system = ["canvas", "moodle", "blackboard"][seed % 3]
        self.saves_exports_again = seed % 2 == 1
        self.out, self.fill, self.monkeypatch = out, fill, monkeypatch
        self.random, self.model = random.Random(seed), Model(self.system)
        self.numbers = itertools.count(9000)
        self.uploads = {student: self.upload() for student in SUBMITTERS}
        self.downloads = [dict(self.uploads)]
        self.grade()
        self.check()
        self.pages, self.sights, self.undoable = [None, None], {}, defaultdict(list)
        self.sheets = [None, None]
        for slot in (0, 1):
            self.open_page(slot)
            self.open_sheet(slot)

    def upload(self):
        is_late, q1 = self.random.random() < 0.6, self.random.choice([1, 4])
        upload = Upload(next(self.numbers), is_late, q1, self.random.choice(["", "", "q1", "all"]))
        return upload if self.system == "canvas" else replace(upload, is_late=upload.time > DUE)

    def resubmit(self):
        self.uploads[self.random.choice(SUBMITTERS)] = self.upload()
        self.downloads.append(dict(self.uploads))
        if self.random.random() < 0.7:
            self.grade(self.downloads[-1])

    def change_a_due_date(self):
        """Canvas then flags the same upload otherwise."""
        student = self.random.choice(SUBMITTERS)
        upload = self.uploads[student]
        if self.system == "canvas":
            self.uploads[student] = replace(upload, is_late=not upload.is_late)
            self.downloads.append(dict(self.uploads))

    def grade(self, download=None):
        download = download or self.random.choice(self.downloads)
        path = self.out.with_name("submissions.zip")
        with zipfile.ZipFile(path, "w") as archive:
            for student, upload in download.items():
                file = zipfile.ZipInfo(
                    upload.path(self.system, student), upload.time.timetuple()[:6]
                )
                archive.writestr(
                    file, notebook(f"answer = {upload.number}, {upload.q1} # {upload.review}")
                )
                self.model.flags[upload.number].add(upload.is_late)
                known = self.model.on_file.get(student, upload)
                self.model.on_file[student] = max(known, upload, key=lambda each: each.number)
        if not self.saves_exports_again:
            os.utime(path, (saved_at(download),) * 2)
        lab = replace(tiny_lab(), manifest=LAB)
        grade_class(lab, path, self.out, 1, None, GivenOptions(None, f"{DUE}", "10"))

    def give_groups(self):
        remember(self.out, groups=f"student,group\n101,A\n{PARTNER},A\n103,B\n104,C\n")
        read_grades(self.out)
        self.model.has_groups = True
        self.model.keep_private()

    def some_entry(self):
        student = self.random.choice(SUBMITTERS)
        # Only the days late are played as a pair's private entry.
        question = self.random.choice(["why", *QUESTIONS[: 3 if student == "101" else 4], "total"])
        upload = self.model.on_file[student]
        texts = ["0", "0.5", "1", "1.5", "2", ""]
        if question == "late":
            texts = ["0", "2", "3", "", *["waived"] * upload.is_late]
        if question == "extension":
            texts = ["1", "2", ""]
        if question == "total":
            texts = ["", *["ok"] * bool(upload.review)]
        return Key(student, question), self.random.choice(texts)

    def open_page(self, slot):
        self.pages[slot] = Window(self.out)
        self.look(self.pages[slot])

    def look(self, page=None):
        page = page or self.random.choice(self.pages)
        page.look()
        self.sights[page] = self.model.sight()

    def enter_on_page(self, key=None, text=None, page=None):
        page = page or self.random.choice(self.pages)
        if key is None:
            key, text = self.some_entry()
        model, sight = self.model, self.sights[page]
        seen, present = (each.on_file[key.owner].number for each in (sight, model))
        status = page.enter(key.owner, key.question, scope=key.scope, value=text).status_code
        assert status == (200 if seen == present else 409)
        if status == 200:
            before = model.values[key]
            model.write(key, text, sight, page)
            self.undoable[page].append((key, before))
        if sight.has_groups != model.has_groups:
            read_grades(self.out)  # A real server does so in the background, for the reports.
            page.look()
        self.sights[page] = model.sight()

    def undo(self):
        page = self.random.choice(self.pages)
        if "is undone" in page.undo().json["message"]:
            key, before = self.undoable[page][-1]
            self.model.values[key] = []
            blank = Value("", self.model.on_file[key.owner], False)
            self.model.put(key, before or [blank], page)
            self.model.keep_private()
        del self.undoable[page][-1:]
        self.sights[page] = self.model.sight()

    def fill_the_disk(self):
        page, (key, text) = self.random.choice(self.pages), self.some_entry()
        self.look(page)
        with self.monkeypatch.context() as patch:
            patch.setattr(os, "fsync", disk_is_full)
            assert page.enter(key.owner, key.question, value=text).status_code == 503

    def kill(self):
        """The server dies before it has written the sheet, and during the entry after that."""
        slot, sheet, log = self.random.randrange(2), self.out / "marks.csv", self.out / "marks.log"
        content = sheet.read_bytes()
        self.enter_on_page(page=self.pages[slot])
        sheet.write_bytes(content)
        half_a_step = b'\n{"source": "page", "entries": [{"key": ["10'
        log.write_bytes(log.read_bytes().removesuffix(half_a_step) + half_a_step)
        self.open_page(slot)

    def open_sheet(self, slot=None):
        slot = self.random.randrange(2) if slot is None else slot
        read_grades(self.out)
        self.sheets[slot] = read_rows(self.out / "marks.csv"), self.model.sight(), set()

    def save_sheet(self):
        rows, sight, edited = self.random.choice(self.sheets)
        key, text = self.some_entry()
        cells = {"student": key.owner, "question": key.question}
        shared = (row for row in rows if cells.items() <= row.items() and row.get("for") != "alone")
        row = next(shared, None)
        if key in edited or text == (row["mark"] if row else ""):
            return
        if row is None:
            is_shared = sight.has_groups and key.owner == "101"
            rows.append(row := cells | {"for": "group" * is_shared})
        row["mark"] = text
        edited.add(key)
        save_rows(self.out / "marks.csv", rows)
        self.model.write(key, text, sight)
        read_grades(self.out)

    def export(self, uploads):
        """Moodle's worksheet has the times, and may be from the day of any download."""
        students = SUBMITTERS + [PARTNER] * self.model.has_groups
        if self.system != "moodle":
            return "Student,ID,Lab\n" + "".join(f"Name,{student},\n" for student in students)
        lines = ["Identifier,Full name,ID,Status,Lab,Last modified (submission)"]
        for student in students:
            time = f"{uploads[student].time:%d %B %Y %H:%M}" if student in uploads else "-"
            lines.append(f"Participant {student},Name {student},{student},Submitted,,{time}")
        return "\n".join(lines)

    def check(self, must_be_filled=False):
        uploads = self.uploads if must_be_filled else self.random.choice(self.downloads)
        date = None if self.saves_exports_again else saved_at(uploads)
        run = self.fill(self.export(uploads), saved_at=date)
        for row in csv.DictReader(io.StringIO(run.filled.decode())):
            graded = grades(self.out)[row["ID"]]
            if row["Lab"]:
                assert (graded["total"], graded["attention"]) == (row["Lab"], "")
            else:
                assert graded["total"] == "pending" or graded["attention"]
            if row["Lab"] or must_be_filled:
                assert float(row["Lab"]) == pytest.approx(self.model.total(row["ID"])), run.said
            else:
                assert f"  {row['ID']}" in run.said
        log = read_grades(self.out).record.log
        for key, values in self.model.values.items():
            kept = {entry.value for entry in log.standing(key, "mark")}
            assert {value.text for value in values} - {""} <= kept, key

    def mark_anew(self, questions=("why", "q1")):
        """Without this, most grades would wait for a mark, whatever their lateness."""
        page = self.pages[0]
        self.look(page)
        for student in SUBMITTERS:
            for question in questions:
                self.enter_on_page(Key(student, question), "2", page)
        self.check()

    def settle_everything(self):
        self.grade(self.uploads)
        self.mark_anew(["why", "q1", "late"])
        self.enter_on_page(OWN_LATENESS, "", self.pages[0])
        for student in SUBMITTERS:
            accepted = "ok" if self.uploads[student].review == "all" else ""
            self.enter_on_page(Key(student, "total"), accepted, self.pages[0])
            self.enter_on_page(Key(student, "extension"), "", self.pages[0])


def saved_at(download):
    """A download, and its worksheet, are fetched just after the latest upload in it."""
    return max(upload.time for upload in download.values()).timestamp() + 60


def grade_at_once(_, order):
    source = b"".join(order.files.values()).decode()
    number, q1, review = re.search(r"answer = (\d+), (\d) # (\w*)", source).groups()
    verdict = result(order.student, q1=int(q1), answer=f"Answer {number}.")
    if review:
        verdict.request_review(ReviewReason("Look.", ("q1",) if review == "q1" else ()))
    return Graded(verdict)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(20, 30))]
)
def test_each_grade_is_right_or_held_and_no_entry_is_lost(out, fill, monkeypatch, seed):
    monkeypatch.setattr(Jobs, "grade", grade_at_once)
    monkeypatch.setattr("pipegrade.batch.inputs.grader_versions", dict)  # it reads all our source
    term = Term(out, fill, monkeypatch, seed)
    rare = [
        term.change_a_due_date,
        term.mark_anew,
        term.grade,
        term.give_groups,
        term.kill,
        term.fill_the_disk,
    ]
    usual = [term.resubmit, term.look, term.undo, term.open_sheet, term.check]
    actions = rare + 2 * usual + 5 * [term.enter_on_page, term.save_sheet]
    for _ in range(60):
        term.random.choice(actions)()
    term.check()
    term.mark_anew(["why"])
    term.mark_anew()
    term.settle_everything()
    term.check(must_be_filled=True)
