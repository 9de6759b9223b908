import subprocess
import sys

SCRIPT = """
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import StandardScaler
from pipegrade.runner.worker.library_caches import cache_lookups

cache_lookups()

class Step(BaseEstimator):
    def __init__(self, first=1):
        self.first = first

assert clone(Step(2)).get_params() == {"first": 2}
Step.__init__ = lambda self, second=3: setattr(self, "second", second)
assert clone(Step()).get_params() == {"second": 3}
assert list(StandardScaler().fit(pd.DataFrame({"a": [1, 2]})).feature_names_in_) == ["a"]
"""


def test_cached_lookups_follow_a_class_that_changes():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
