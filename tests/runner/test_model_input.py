import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from pipegrade.runner.worker.model_input import feed_model


@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_votes_of_neighbours_are_the_models_own_even_in_a_tie(algorithm, weights):
    random = np.random.RandomState(0)
    rows, labels = random.randint(0, 4, (300, 3)), random.choice(["c", "a", "b"], 300)
    model = KNeighborsClassifier(4, algorithm=algorithm, weights=weights).fit(rows, labels)
    seen = feed_model(model, rows, predicted=200, scored=True)[1]
    assert seen["predictions"].tolist() == model.predict(rows[:200]).tolist()
    assert seen["scores"].tolist() == model.predict_proba(rows[:200])[:, -1].tolist()
