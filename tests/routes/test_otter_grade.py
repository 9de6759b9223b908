import importlib.resources
import pickle

import dill
import pytest
from otter.grade.utils import merge_scores_to_df

from pipegrade.results import QuestionResult, Result
from pipegrade.routes.otter_results import results_pickle
from tests.routes import runners


def test_a_review_is_held_in_otters_table():
    graded = []
    for status in ("graded", "review"):
        result = Result(student="s001", lab="small", status=status, score=2, max_score=3)
        result.reasons = ["It can't be told."]
        result.questions = {"q1": QuestionResult(score=2, max_score=3)}
        assert b"pipegrade" not in results_pickle(result)
        graded.append(dill.loads(results_pickle(result)))  # as otter loads it
        graded[-1].file = f"{status}.ipynb"
    table = merge_scores_to_df(graded).set_index("file")
    assert table.loc["graded.ipynb", "total_points_earned"] == 2
    assert table.loc["review.ipynb", ["total_points_earned", "percent_correct"]].isna().all()
    statuses = table["grading_status"]
    assert statuses["graded.ipynb"] == "Completed"
    told = "A person should look: It can't be told. The points so far: q1 2."
    assert statuses["review.ipynb"] == told


@pytest.mark.container
def test_otters_own_dockerfile_gives_a_pickle_of_otters_results(titanic, upload, tmp_path):
    dockerfile = (importlib.resources.files("otter") / "grade/Dockerfile").read_text()
    image = runners.image_from_zip(titanic.zip, dockerfile)
    runners.run_autograder(image, upload(q9="pass"), tmp_path / "results")
    results = pickle.loads((tmp_path / "results/results.pkl").read_bytes())
    assert type(results).__module__ == "otter.test_files"
    points = {name: found["score"] for name, found in results.to_dict().items()}
    assert points == {"q7": 3, "q8": 3, "q9": 0}
