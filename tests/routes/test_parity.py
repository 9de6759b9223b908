import dataclasses
import json

import pytest

from pipegrade.course.answers import read_answers
from pipegrade.judge.illustrations import needless
from pipegrade.lab import built_labs, bundled_course
from tests.environments.helpers import COLAB, NO_EVIDENCE
from tests.routes import parity
from tests.routes.helpers import GradescopeResults, answer
from tests.routes.runners import build_named, on_container, on_gradescope, on_runner


def test_a_missing_or_other_score_is_a_difference():
    seen = {"a": {"s1": {"q1": 1, "q2": 2}}, "b": {"s1": {"q1": 1.0, "q2": 1.5}}}
    assert parity.differences(seen, ["s1"], ["q1"]) == []
    assert parity.differences(seen, ["s1"], ["q2"]) == ["s1, q2: a 2, b 1.5"]
    assert parity.differences(seen, ["s2"], ["q1"]) == ["s2, q1: a None, b None"]


def with_first_mistake_only(known):
    first = known.patches[0]
    return dataclasses.replace(known, patches=[first], expect={first.tag: known.expect[first.tag]})


def delete_illustrations(path, lab):
    """The stock routes would draw them again in each of the five runs that a leak takes."""
    notebook = json.loads(path.read_bytes())
    numbered = list(enumerate(notebook["cells"]))
    code = [(n, "".join(cell["source"])) for n, cell in numbered if cell["cell_type"] == "code"]
    unused = needless(code, lab.release)
    cells = [cell for n, cell in numbered if n not in unused]
    path.write_text(json.dumps(notebook | {"cells": cells}))


@pytest.mark.container
@pytest.mark.parametrize("name", built_labs(bundled_course()))
def test_every_route_gives_the_sample_the_same_points(name, request, tmp_path):
    is_titanic = name == "titanic"
    built = request.getfixturevalue(name) if is_titanic else build_named(name, tmp_path / "built")
    sample = parity.sample(read_answers(built.draft.source.folder), 2 if is_titanic else 1)
    if not is_titanic:  # a leak in each of seven questions takes minutes on the stock routes
        sample = [with_first_mistake_only(*sample)]
    full = {question.name: question.points for question in built.draft.lab.autograded}
    submissions = built.write_class(tmp_path / "class", sample)
    delete_illustrations(submissions / sample[0].name / f"{name}.ipynb", built.draft.lab)

    scores = parity.grade_everywhere(built, submissions, tmp_path)

    assert parity.differences(scores, [one.name for one in sample], full) == []
    for one in sample:
        lost = {name for name, score in scores["runner"][one.name].items() if score < full[name]}
        assert {name for name in full if one.is_wrong_in(name)} <= lost <= {*one.expect}
        written = (tmp_path / "gradescope" / one.name / "results.json").read_bytes()
        assert GradescopeResults.model_validate_json(written).seen_at_once()["total"] is None


@pytest.mark.container
def test_a_colab_notebook_gets_the_same_points_wherever_pipegrade_runs_it(titanic, tmp_path):
    (q7,) = [cell for cell in titanic.draft.solution.cells if "q7" in cell.metadata.get("tags", [])]
    needs_pandas_2 = f"X_train.applymap(str)\n{q7.source}"
    # Only pandas 2 carries this out, and so lets the test rows' ages reach the training rows.
    fills = 'passengers["Age"].fillna(passengers["Age"].median(), inplace=True)'
    load = f'passengers = pd.read_csv("data/titanic.csv")\n{fills}'
    leaks = answer("leaks", load=load, q7=needs_pandas_2, q8="", q9="")
    folder = tmp_path / "class"
    titanic.write_class(folder, [leaks], COLAB)
    titanic.write_class(folder, [answer("unmarked", q7=needs_pandas_2)], NO_EVIDENCE)

    scores = on_runner(titanic, folder, tmp_path / "runner")

    assert scores["unmarked"] == {"q7": 3, "q8": 3, "q9": 3}
    assert 0 < scores["leaks"]["q7"] < 3
    assert on_container(titanic, folder, tmp_path / "container") == scores
    assert on_gradescope(titanic, folder, tmp_path / "gradescope") == scores
    for student in scores:
        result = json.loads((tmp_path / f"container/students/{student}/result.json").read_bytes())
        assert (result["status"], result["environment"]) == ("graded", "colab")
        assert all(result["protections"].values())
        printed = (tmp_path / "gradescope" / student / "stdout").read_text()
        assert "Status: graded\nEnvironment: colab" in printed
