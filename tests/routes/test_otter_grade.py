import importlib.resources
import pickle

import pytest

from tests.routes import runners


@pytest.mark.container
def test_otters_own_dockerfile_gives_a_pickle_of_otters_results(titanic, upload, tmp_path):
    dockerfile = (importlib.resources.files("otter") / "grade/Dockerfile").read_text()
    image = runners.image_from_zip(titanic.zip, dockerfile)
    runners.run_autograder(image, upload(q9="pass"), tmp_path / "results")
    results = pickle.loads((tmp_path / "results/results.pkl").read_bytes())
    assert type(results).__module__ == "otter.test_files"
    points = {name: found["score"] for name, found in results.to_dict().items()}
    assert points == {"q7": 3, "q8": 3, "q9": 0}
