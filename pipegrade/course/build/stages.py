"""The build, step by step. Nothing is written to the course until every step has passed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from pipegrade.config import CONFIG_NAME
from pipegrade.course.build import generated_files, notebooks, secrecy, testfiles
from pipegrade.course.build.assign import run_otter
from pipegrade.course.build.assignment_config import AssignmentConfig, read_assignment
from pipegrade.course.build.course import Source, short_path, temporary_folder
from pipegrade.course.build.execute import with_outputs
from pipegrade.course.build.master import read_master
from pipegrade.course.build.mistakes import Mistakes, place
from pipegrade.course.build.outline import Outline, read_outline
from pipegrade.course.build.public_setup import read_helpers
from pipegrade.course.build.titles import question_titles
from pipegrade.course.build.trial import try_grading
from pipegrade.errors import UserError
from pipegrade.judge.hidden_files import among_files
from pipegrade.judge.otter_settings import with_our_plugin
from pipegrade.judge.wording import stamp_of
from pipegrade.lab import (
    MANIFEST_NAME,
    SOURCES_NAME,
    Lab,
    Manifest,
    Question,
    course_config,
    read_folder,
    source_digests,
)
from pipegrade.routes.nbgrader import without_markers, write_nbgrader_lab
from pipegrade.routes.nbgrader_tests import NbgraderTests
from pipegrade.routes.package import write_autograder_zip, zipped


@dataclass
class Draft:
    """A lab built in memory. Its solution has no outputs yet."""

    source: Source
    master: NotebookNode
    outline: Outline
    lab: Lab
    solution: NotebookNode
    generated_zip: bytes
    warnings: list[str]
    for_nbgrader: NbgraderTests

    @property
    def solution_path(self) -> str:
        return f"solutions/{self.lab.name}/{self.lab.name}.ipynb"

    def files(self) -> dict[str, bytes]:
        lab, name = self.lab, self.lab.name
        manifest = lab.manifest.as_json() + "\n"
        paths = [f"{name}.py", f"{name}.ipynb", *lab.files, *lab.hidden_files]
        sources = json.dumps(source_digests(self.source.folder, paths), indent=2) + "\n"
        files = {
            f"autograder/{name}/{SOURCES_NAME}": sources.encode(),
            f"release/{name}/{name}.ipynb": lab.release.encode(),
            self.solution_path: notebooks.as_bytes(self.solution),
        }
        for folder in ("release", "solutions"):
            for path, content in lab.files.items():
                files[f"{folder}/{name}/{path}"] = content
        for path, content in lab.hidden_files.items():
            files[f"autograder/{name}/files/{path}"] = content
        files[f"autograder/{name}/{MANIFEST_NAME}"] = manifest.encode()
        for question, test in lab.tests.items():
            files[f"autograder/{name}/tests/{question}.py"] = test.encode()
        return files

    def differences(self) -> dict[str, str]:
        return generated_files.differences(self.source.course, self.lab.name, self.files())


def build_lab(source: Source) -> tuple[Draft, dict[str, str]]:
    """Also says which generated files changed. A bundled lab gets only its files in dist/."""
    draft = draft_lab(source)
    files, changed = draft.files(), draft.differences() if source.is_local else {}
    if any(path.startswith("solutions/") for path in changed):
        files[draft.solution_path] = notebooks.as_bytes(with_outputs(draft.solution, draft.lab))
        changed.setdefault(draft.solution_path, "stale")
    try_grading(draft.lab, draft.solution, draft.outline)
    packages = _packages(draft)
    generated_files.write_outputs(source.course, files, changed)
    generated_files.write_dist(Path.cwd() / "dist", source.name, packages)
    return draft, changed


def draft_lab(source: Source) -> Draft:
    mistakes = Mistakes()
    master = read_master(source, mistakes)
    settings = read_assignment(master, source, mistakes)
    outline = read_outline(master, settings, mistakes)
    helpers = read_helpers(outline, mistakes)
    if outline.is_well_nested:
        secrecy.check_master(outline, helpers, settings.files, mistakes)
    if outline.setup:
        with mistakes.collected():
            testfiles.check_setup_names(outline.setup, outline, helpers, mistakes)
    mistakes.raise_all()
    if not any(question.cases for question in outline.questions):
        raise UserError(
            f"The master in {short_path(source.folder)} has no question with tests. A question "
            "starts with a raw cell `# BEGIN QUESTION`; `pipegrade new LAB` writes an example."
        )

    here = Path.cwd()
    config = course_config(here if (here / CONFIG_NAME).is_file() else source.course)
    settings.grading["plugins"] = with_our_plugin(config.with_settings(settings.grading))
    config = config.with_settings(settings.grading)
    assigned = run_otter(source.name, master, settings, config.seed)
    with among_files(settings.files | settings.hidden_files):
        tests = testfiles.full_tests(outline, assigned.tests, mistakes)
    mistakes.raise_all()
    public = testfiles.public_tests(outline, assigned.release.metadata.otter.tests)
    public = testfiles.with_helpers(public, outline, helpers, public_import=True)
    stamp = stamp_of([cell.source for cell in assigned.release.cells if cell.cell_type != "code"])
    release, solution = (
        notebooks.finish(notebook, source.name, outline, public, helpers.module, stamp)
        for notebook in (assigned.release, assigned.solution)
    )
    notebooks.drop_markers(solution)
    secrecy.check_release(release, outline, mistakes)
    mistakes.raise_all()
    lab = Lab(
        manifest=_manifest(source.name, release, outline, settings),
        tests=testfiles.with_helpers(tests, outline, helpers, public_import=False),
        files=settings.files,
        release=notebooks.as_bytes(release).decode(),
        config=config,
        origin=source.course.resolve(),
        hidden_files=settings.hidden_files,
    )
    warnings = [*settings.warnings, *_warnings(lab, outline)]
    for_nbgrader = NbgraderTests(
        testfiles.with_helpers(tests, outline, helpers, public_import=True), helpers.module
    )
    return Draft(
        source, master, outline, lab, solution, assigned.generated_zip, warnings, for_nbgrader
    )


def _warnings(lab: Lab, outline: Outline) -> Iterator[str]:
    for question in outline.questions:
        if question.config.manual and question.config.points is None:
            yield (
                f"{place(question.cell)}: the written question {question.name} has no points, so "
                "it is worth 0. Add a line such as `points: 2`, or `points: 0` if that is meant."
            )
        elif not (question.config.manual or question.cases):
            yield (
                f"{place(question.cell)}: {question.name} has no tests and isn't `manual: true`, "
                "so it isn't graded."
            )
    if reason := _why_not_for_nbgrader(lab):
        yield f"{lab.name} gets no nbgrader copy, because {reason}."


def _why_not_for_nbgrader(lab: Lab) -> str:
    if lab.hidden_files:
        return "nbgrader would hand its autograder_files to students"
    if lab.config.score_threshold is not None:
        return "nbgrader only adds points up, and would ignore its `score_threshold`"
    return ""


def _packages(draft: Draft) -> dict[str, bytes]:
    """What goes into dist/."""
    lab = draft.lab
    release = {f"{lab.name}.ipynb": lab.release.encode(), **lab.files}
    with temporary_folder({"generated.zip": draft.generated_zip}) as work:
        dist = work / "dist"
        write_autograder_zip(lab, work / "generated.zip", dist / f"{lab.name}-autograder.zip")
        if not _why_not_for_nbgrader(lab):
            write_nbgrader_lab(lab, draft.master, dist / "nbgrader", draft.for_nbgrader)
        return {f"{lab.name}-release.zip": zipped(release), **read_folder(dist)}


def _first_heading(release: NotebookNode, default: str) -> str:
    prose = "\n".join(cell.source for cell in release.cells if cell.cell_type == "markdown")
    heading = re.search(r"(?m)^# +(.+)", prose)
    if heading is None:
        return default
    return heading[1].strip()


def _manifest(
    name: str, release: NotebookNode, outline: Outline, settings: AssignmentConfig
) -> Manifest:
    titles = question_titles(outline)
    questions = []
    for block in outline.questions:
        if not block.cases and not block.config.manual:
            continue  # It is only for practice.
        question = Question(
            name=block.name,
            title=titles[block.name],
            points=block.points,
            manual=block.config.manual,
            prompt="\n\n".join(cell.source for cell in block.text),
            solution="\n\n".join(map(_as_markdown, block.solution)),
        )
        questions.append(question)
    title = _first_heading(release, default=name)
    manifest = Manifest(format=1, name=name, title=title, questions=questions)
    extras = {"hidden_files": sorted(settings.hidden_files), "settings": settings.grading}
    return manifest.model_copy(update={key: value for key, value in extras.items() if value})


def _as_markdown(cell: NotebookNode) -> str:
    if cell.cell_type == "code":
        return f"````python\n{without_markers(cell.source).strip()}\n````"
    return str(cell.source)
