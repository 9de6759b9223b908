"""Grading one class on each route, with that route's own tools."""

import contextlib
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import nbformat
from filelock import FileLock

from pipegrade.course.answers import answer_notebook
from pipegrade.course.build import notebooks
from pipegrade.course.build.course import find_sources
from pipegrade.course.build.stages import Draft, draft_lab
from pipegrade.files import write_atomically
from pipegrade.judge.evidence import FORCE_VARIABLE
from pipegrade.lab import find_lab
from pipegrade.routes.container_engine import ensure_image, find_engine
from pipegrade.routes.nbgrader import write_nbgrader_lab
from pipegrade.routes.package import write_autograder_zip
from tests.environments.helpers import HERE, saved_with

CORES = os.cpu_count() or 1
BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", FORCE_VARIABLE: ""}
# What Gradescope documents of its own image build.
GRADESCOPE_DOCKERFILE = """\
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY . /autograder/source
RUN cp /autograder/source/run_autograder /autograder/run_autograder \
    && mkdir /autograder/submission /autograder/results \
    && bash /autograder/source/setup.sh
WORKDIR /autograder
"""
GRADESCOPE_LIMITS = ["--cpus=0.5", "--memory=768m", "--memory-swap=768m", "--network=none"]


@dataclass
class Built:
    """A lab's zip and nbgrader course, made afresh so that a stale dist/ is never tested."""

    draft: Draft
    zip: Path
    course: Path

    @property
    def name(self):
        return self.draft.lab.name

    def write_class(self, folder, answers, saved=HERE):
        solution = notebooks.as_bytes(self.draft.solution)
        for answer in answers:
            (folder / answer.name).mkdir(parents=True)
            notebook = saved_with(answer_notebook(answer, solution), **saved)
            (folder / answer.name / f"{self.name}.ipynb").write_bytes(notebook)
        return folder


def build(source, folder):
    draft = draft_lab(source)
    built = Built(draft, folder / f"{source.name}-autograder.zip", folder / "nbgrader")
    write_atomically(folder / "generated.zip", draft.generated_zip)
    write_autograder_zip(draft.lab, folder / "generated.zip", built.zip)
    write_nbgrader_lab(draft.lab, draft.master, built.course, draft.for_nbgrader)
    return built


def build_named(name, folder):
    return build(find_sources([name])[0], folder)


def run(*command, allowed=(0,), cwd=None):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=ENVIRONMENT, cwd=cwd
    )
    if done.returncode not in allowed:
        raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def students(submissions):
    return sorted(folder for folder in submissions.iterdir() if folder.is_dir())


def only_notebook(folder):
    (notebook,) = folder.glob("*.ipynb")
    return notebook


def each_student(submissions, grade, at_once=CORES):
    folders = students(submissions)
    with ThreadPoolExecutor(at_once) as pool:
        return dict(zip((f.name for f in folders), pool.map(grade, folders), strict=True))


def points_in(results_json):
    """Our results name a question in a tag, and stock otter's in the test's name."""
    scored = [test for test in results_json["tests"] if "score" in test]
    return {test.get("tags", [test["name"]])[0]: test["score"] for test in scored}


def on_runner(built, submissions, work, *options):
    run("pipegrade", "grade", built.zip, submissions, "--out", work, *options, allowed=(0, 1))
    return stored_points(work)


def stored_points(out):
    results = (json.loads(path.read_bytes()) for path in out.glob("students/*/result.json"))
    return {r["student"]: {n: q["score"] for n, q in r["questions"].items()} for r in results}


def on_container(built, submissions, work):
    return on_runner(built, submissions, work, "--container")


def on_gradescope(built, submissions, work):
    image = image_from_zip(built.zip, GRADESCOPE_DOCKERFILE)
    return each_student(
        submissions,
        lambda folder: points_in(gradescope_results(image, folder, work / folder.name)),
        at_once=2 * CORES,
    )


def on_otter_run(built, submissions, work):
    def grade(folder):
        out = work / folder.name
        out.mkdir(parents=True)
        run("otter", "run", "-a", built.zip, "-o", out, only_notebook(folder))
        return points_in(json.loads((out / "results.json").read_bytes()))

    return each_student(submissions, grade)


def on_nbgrader(built, submissions, work):
    release = release_nbgrader_course(built, work)
    for folder in students(submissions):
        notebook = nbformat.read(only_notebook(folder), as_version=4)
        submit_to_nbgrader(built, work, folder.name, in_nbgrader_form(notebook, release))
    run("nbgrader", "autograde", built.name, cwd=work)
    return nbgrader_points(built, work)


ROUTES = {
    "runner": on_runner,
    "container": on_container,
    "gradescope": on_gradescope,
    "otter-run": on_otter_run,
    "nbgrader": on_nbgrader,
}


@functools.cache
def engine_in_use():
    return find_engine()


@contextlib.contextmanager
def building():
    """Test processes build one image at a time, so that the second finds the first's layers."""
    with FileLock(Path(tempfile.gettempdir(), f"pipegrade-images-{os.getuid()}.lock")):
        yield engine_in_use()


def image_from_zip(autograder_zip, dockerfile):
    """Starts from the stage of our own image in which the same setup.sh has installed the same."""
    with building() as engine, tempfile.TemporaryDirectory() as folder:
        base = ensure_image(engine, find_lab(str(autograder_zip)), stage="environments")
        content = autograder_zip.read_bytes() + (dockerfile + base).encode()
        image = f"localhost/pipegrade-zip:{hashlib.sha256(content).hexdigest()[:16]}"
        if subprocess.run([engine, "image", "inspect", image], capture_output=True).returncode:
            context, recipe = Path(folder, "context"), Path(folder, "Dockerfile")
            shutil.unpack_archive(autograder_zip, context)
            recipe.write_text(dockerfile)
            arguments = ["--build-arg", f"BASE_IMAGE={base}", "-f", recipe, "-t", image]
            run(engine, "build", *arguments, context)
    return image


def run_autograder(image, submission, out, *options, before="true"):
    """Copies files in and out, as Gradescope and otter do. Returns what the autograder printed."""
    engine = engine_in_use()
    command = ["bash", "-c", f"{before} && exec bash /autograder/run_autograder"]
    container = run(engine, "create", *GRADESCOPE_LIMITS, *options, image, *command).split()[0]
    try:
        run(engine, "cp", f"{submission}/.", f"{container}:/autograder/submission")
        printed = run(engine, "start", "--attach", container)
        out.mkdir(parents=True)
        run(engine, "cp", f"{container}:/autograder/results/.", out)
    finally:
        run(engine, "rm", "--force", container)
    return printed


def gradescope_results(image, submission, out, *options, before="true"):
    printed = run_autograder(image, submission, out, *options, before=before)
    (out / "stdout").write_text(printed)
    return json.loads((out / "results.json").read_bytes())


def release_nbgrader_course(built, course):
    shutil.copytree(built.course, course, dirs_exist_ok=True)
    run("nbgrader", "generate_assignment", built.name, cwd=course)
    return nbformat.read(course / "release" / built.name / f"{built.name}.ipynb", as_version=4)


def submit_to_nbgrader(built, course, student, notebook):
    folder = course / "submitted" / student / built.name
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / f"{built.name}.ipynb")


def in_nbgrader_form(notebook, release):
    """The same work in nbgrader's release: its check cells stand where otter's stood."""
    by_id = {c.metadata.nbgrader.grade_id: c for c in release.cells if "nbgrader" in c.metadata}
    cells = []
    for cell in notebook.cells:
        if "otter.Notebook(" in cell.source:
            cells.append(by_id["helper"])
        elif cell.cell_type == "code" and cell.source.startswith("grader.check("):
            prefix = cell.source.split('"')[1] + "-test-"
            cells += [check for name, check in by_id.items() if name.startswith(prefix)]
        else:
            cells.append(cell)
    # nbgrader puts a missing cell back after the one before it, which must then exist.
    answers = [cell for cell in by_id.values() if cell.metadata.nbgrader.solution]
    theirs = [cell for cell in cells if "otter_answer_cell" in cell.metadata.get("tags", [])]
    for own, released in zip(theirs, answers, strict=False):
        own.metadata.nbgrader = released.metadata.nbgrader
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return nbformat.v4.new_notebook(cells=cells, metadata=release.metadata)


def nbgrader_points(built, course):
    from nbgrader.api import Gradebook

    points = {}
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        for submission in gradebook.notebook_submissions(built.name, built.name):
            earned = points[submission.student.id] = {}
            for grade in submission.grades:
                question, is_test, _ = grade.name.rpartition("-test-")
                if is_test:
                    earned[question] = earned.get(question, 0) + grade.score
    return points
