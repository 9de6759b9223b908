import json

import pytest

from pipegrade.config import Config, parse_config
from pipegrade.errors import UserError
from pipegrade.judge.evidence import FORCE_VARIABLE, changes_a_selection, choose
from pipegrade.runner.environments import catalog
from pipegrade.runner.environments.catalog import environments_of
from pipegrade.submission import Cell, Submission
from tests.environments.helpers import HERE

ON_COLAB = "Python 3.13.5, numpy 2.1.3, pandas 2.2.3, scikit-learn 1.6.1"
ANACONDA = "Python 3.12.7, numpy 1.26.4, pandas 2.3.3, scikit-learn 1.7.2"
HUB = {"python": "3.12", "libraries": ["pandas==2.3.3", "scikit_learn==1.7.2"]}


def chosen(printed="", source="", ran=True, course=None, **saved):
    cell = Cell("code", source, ran=ran, printed=f"A warning\n{printed}\nMore")
    return choose(Config(pipegrade=course or {}), Submission("a.ipynb", [cell], **saved))


def names(choice):
    return [environment.name for environment in choice.environments]


@pytest.mark.parametrize(
    ("saved", "first", "has_evidence", "certain"),
    [
        ({}, "current", False, False),
        ({"python": "3.13.5"}, "current", False, False),
        ({"python": "3.10.12"}, "colab", True, False),
        ({"python": "unknown"}, "current", False, False),
        ({"from_colab": True}, "colab", True, True),
        ({"from_colab": True, "python": "3.12.4"}, "colab", True, False),
        ({"printed": ON_COLAB}, "colab", True, True),
        ({"printed": ANACONDA}, "colab", True, False),
        ({"printed": "Python 3.9.7, numpy 1.21.5, pandas 1.4.2"}, "colab", True, False),
        ({"printed": "Python 3.14.0rc1, pandas 3.0.0rc2"}, "current", True, False),
        ({"printed": "Python 3.12.1, numpy 2.4.0", "from_colab": True}, "colab", True, True),
        (HERE, "current", True, True),
        (HERE | {"from_colab": True}, "current", True, True),
    ],
)
def test_what_a_notebook_shows(saved, first, has_evidence, certain):
    choice = chosen(**saved)
    assert sorted(names(choice)) == ["colab", "current"]
    assert (names(choice)[0], choice.has_evidence, choice.certain) == (first, has_evidence, certain)


@pytest.mark.parametrize(
    ("source", "changes"),
    [
        ("df['a'].fillna(0, inplace=True)", True),
        ("%%time\ndf.a.fillna(0, inplace=True)", True),
        ("df['a'][gaps] = 0", True),
        ("df.a.loc[gaps] = 0", True),
        ("df.fillna(0, inplace=True)", False),
        ("df.loc[gaps, 'a'] = df['a'] = df['a'][0]", False),
        ("df['a'][", False),
    ],
)
def test_code_whose_effect_depends_on_pandas(source, changes):
    assert changes_a_selection(Submission("a.ipynb", [Cell("code", source)])) == changes


def test_a_courses_own_environment_is_chosen_by_its_versions():
    course = {"environments": {"hub": HUB, "loose": {}}}
    choice = chosen(ANACONDA, course=course)
    assert (names(choice), choice.certain) == (["hub", "colab", "loose", "current"], True)
    assert names(chosen(ON_COLAB, course=course))[0] == "colab"


def test_a_course_can_do_without_colab():
    assert names(chosen(from_colab=True, course={"environments": {"colab": None}})) == ["current"]


def test_one_environment_can_be_forced(monkeypatch):
    monkeypatch.setenv(FORCE_VARIABLE, "current")
    assert names(chosen(ON_COLAB)) == ["current"]
    assert names(choose(Config().only_in("colab"), Submission("a.ipynb", []))) == ["colab"]
    with pytest.raises(UserError, match="Give one of: current, colab"):
        Config().only_in("kaggle")


@pytest.mark.skipif(catalog.OWN_PYTHON != "3.11", reason="a newer Python reads all of these")
@pytest.mark.parametrize(
    ("source", "ran", "python"),
    [
        ('%%time\nprint(f"{scores["scaled"]:.3f}")', True, "3.13"),
        ("print(f'{'\\n'.join(names)}')", True, "3.13"),
        ('print(f"{scores["scaled"]:.3f}")', False, "3.11"),
        ('%matplotlib inline\nfiles = !ls\nif x:\n    !ls\nprint(f"{x}")\nlen?', True, "3.11"),
        ("ls data", True, "3.11"),
    ],
)
def test_current_gets_a_newer_python_for_a_notebook_that_needs_it(source, ran, python):
    current = chosen(HERE["printed"], source, ran).environments[0]
    assert (current.name, current.python, current.own) == ("current", python, python == "3.11")
    assert current.libraries == catalog.own_environment().libraries


def test_added_libraries_reach_every_environment_and_replace_a_pin():
    course = {"libraries": ["tabulate==0.8.10"], "environments": {"hub": HUB}}
    found = environments_of(Config(pipegrade=course))
    assert [e.pinned_version("tabulate") for e in found.values()] == ["0.8.10"] * 3
    assert not found["current"].own
    assert found["colab"].folder_name != environments_of(Config())["colab"].folder_name


def test_current_needs_no_build_for_a_library_that_pipegrade_has():
    assert environments_of(Config(pipegrade={"libraries": ["Rich>=13"]}))["current"].own


@pytest.mark.parametrize(
    ("course", "message"),
    [
        ({"libraries": ["xgboost = 3"]}, "libraries.0: name a library as pip does"),
        ({"libraries": ["--index-url=x"]}, "libraries.0: name a library as pip does"),
        ({"environments": {"hub": {"python": "3.9"}}}, "hub.python: give a Python of 3.11"),
        ({"environments": {"hub": {"python": 3.12}}}, "hub.python: Input should be a valid string"),
        ({"environments": {"../hub": {}}}, "use only letters"),
        ({"environments": {"current": {}}}, "add to it with `libraries`"),
        ({"environment": "hub"}, "must be one of current, colab"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(course, message):
    with pytest.raises(UserError, match=message):
        parse_config(json.dumps({"pipegrade": course}).encode(), "otter_config.json")


def test_a_configuration_is_written_with_the_keys_it_uses():
    assert set(Config().model_dump()["pipegrade"]) == {"hidden_visibility", "limits"}
    config = Config(pipegrade={"environments": {"hub": HUB, "colab": None}, "environment": "hub"})
    assert parse_config(config.model_dump_json().encode(), "") == config
