"""The docs keep up with the product."""

import ast
import inspect
import re
import runpy
import textwrap
from pathlib import Path

import pytest

from pipegrade import checks
from pipegrade.checks.reference import reference
from pipegrade.config import Limits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_pytest_example_passes_and_can_fail(tmp_path):
    example = re.search(r"```python\n(.*?)```", page("checks.md"), re.DOTALL)[1]
    (tmp_path / "sound.py").write_text(example)
    (tmp_path / "leaky.py").write_text(example.replace("fit(X_train, y_train)", "fit(X, y)"))
    runpy.run_path(tmp_path / "sound.py")["test_model"]()
    with pytest.raises(checks.Failure, match="leakage"):
        runpy.run_path(tmp_path / "leaky.py")["test_model"]()


def test_the_reference_of_checks_is_fresh():
    assert page("checks.md").endswith(reference()), "Run: make docs"


@pytest.mark.parametrize("name", [name for name in checks.__all__ if name.islower()])
def test_each_check_has_its_codes_and_an_example_that_fits_its_arguments(name):
    check = getattr(checks, name)
    text, _, example = inspect.getdoc(check).partition("Example:\n")
    assert re.search(r"^Codes?: `", text, re.MULTILINE)
    calls = [
        node
        for node in ast.walk(ast.parse(textwrap.dedent(example)))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == f"checks.{name}"
    ]
    assert calls
    for call in calls:
        keywords = dict.fromkeys(keyword.arg for keyword in call.keywords)
        inspect.signature(check).bind_partial(*call.args, **keywords)


def test_the_stated_limits_are_the_defaults():
    stated = re.findall(
        r"^\| `(\w+)` \| (\d+) \|", page("configuration.md").partition("## Limits")[2], re.MULTILINE
    )
    assert {name: int(value) for name, value in stated} == Limits().model_dump()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
