"""The example lab, which the guide for authors quotes."""

import re
import shutil

import pytest

from examples import make_reviews
from pipegrade.course.build.course import Source
from pipegrade.course.build.each_lab import build_labs
from pipegrade.course.verify import verify_lab
from tests.course.build.helpers import REPOSITORY


@pytest.mark.slow
def test_the_example_builds_and_verifies(warm_pool, tmp_path, monkeypatch, capsys):
    shutil.copytree(REPOSITORY / "examples/source", tmp_path / "source")
    monkeypatch.chdir(tmp_path)
    assert build_labs([], check=False)
    assert verify_lab(Source(tmp_path, "reviews"), warm_pool), capsys.readouterr().out
    assert "model: RMSE: at most 0.95" in capsys.readouterr().out


def test_its_table_is_what_the_script_makes():
    made = make_reviews.reviews().to_csv(sep=";", index=False, lineterminator="\n")
    assert make_reviews.PATH.read_text() == made


def test_the_guide_quotes_it_as_it_is():
    guide = (REPOSITORY / "docs/authoring.md").read_text(encoding="utf-8")
    quotes = re.findall(r'(?s)```\w+ title="(.*?)"\n(.*?)```', guide)
    assert len(quotes) >= 4
    for path, text in quotes:
        assert text in (REPOSITORY / "examples" / path).read_text(encoding="utf-8"), path
