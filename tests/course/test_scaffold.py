import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pipegrade.cli import app
from pipegrade.course.build.course import find_sources
from pipegrade.course.build.each_lab import build_labs
from pipegrade.course.build.stages import draft_lab
from pipegrade.course.mutation.acceptable import read_acceptable
from pipegrade.course.mutation.mutants import make_mutants
from pipegrade.course.scaffold import init_course, new_lab
from pipegrade.errors import UserError
from pipegrade.lab import find_lab, read_folder


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_init_gives_a_built_course_and_keeps_what_is_there(tmp_path):
    Path("README.md").write_text("Mine")
    assert "titanic" in init_course(tmp_path)
    assert Path("README.md").read_text() == "Mine"
    assert "dist/" in Path(".gitignore").read_text()
    assert find_lab("titanic").origin == tmp_path.resolve()
    assert draft_lab(find_sources(["titanic"])[0]).differences() == {}


def test_init_writes_nothing_where_it_would_overwrite(tmp_path):
    Path("source/titanic").mkdir(parents=True)
    Path("source/titanic/titanic.py").write_text("Mine")
    with pytest.raises(UserError, match=r"titanic\.py is already there"):
        init_course(tmp_path)
    assert read_folder(tmp_path) == {"source/titanic/titanic.py": b"Mine"}


def test_init_in_a_file_is_refused():
    Path("course").write_text("")
    with pytest.raises(UserError, match="Can't write in course"):
        init_course(Path("course"))


@pytest.mark.parametrize("name", ["", "../up", "two words", "Week-3"])
def test_new_refuses_a_bad_or_taken_name(tmp_path, name):
    new_lab("week-3")
    before = read_folder(tmp_path)
    with pytest.raises(UserError, match="name"):
        new_lab(name)
    assert read_folder(tmp_path) == before


def test_the_new_labs_accepted_mutants_are_all_among_its_mutants():
    new_lab("week-3")
    (source,) = find_sources([])
    mutants = make_mutants(draft_lab(source))
    marks = read_acceptable(source.folder / "acceptable.toml")
    assert marks
    assert all(any(mark.matches(m.question, m.name) for m in mutants) for mark in marks)


@pytest.mark.slow
def test_verify_fails_a_new_lab_whose_known_answers_are_mislabelled():
    new_lab("week-3")
    assert build_labs([], check=False)
    answers = Path("source/week-3/answers")
    unscaled = answers / "wrong-unscaled.py"
    unscaled.write_text(re.sub("# expect.*\n", "", unscaled.read_text()))
    sound = answers / "right-min-max.py"
    sound.write_text(f"# expect: q1 nan\n{sound.read_text()}")
    done = CliRunner().invoke(app, ["verify", "week-3"])
    assert done.exit_code == 1
    said = done.output
    assert "wrong-unscaled.py is right in q1, but loses points" in said
    assert "right-min-max.py gets away" in said
    assert "test_accuracy of q1 is failed by no wrong answer" in said
