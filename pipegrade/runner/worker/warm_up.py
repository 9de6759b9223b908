"""What the template does once so that no worker has to: imports, lazy set-up, a first plot."""

import sys
import warnings

from pipegrade.runner.worker.recorder.orders import Orders
from pipegrade.runner.worker.recorder.recorder import Recorder
from pipegrade.runner.worker.shell import Shell

_CELL = r"""
%matplotlib inline
import importlib.metadata, io, platform
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.experimental import enable_iterative_imputer
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

platform.python_version()
for library in ("numpy", "pandas", "scikit-learn"):
    importlib.metadata.version(library)

table = pd.read_csv(io.StringIO("size,count,kind,label\n" + ",1,a,0\n2.5,3,b,1\n4,2,,0\n" * 10))
train, test, labels, test_labels = train_test_split(table, table["label"], stratify=table["label"])
columns = make_column_transformer(
    (make_pipeline(StandardScaler(), KNNImputer()), ["size", "count"]),
    (make_pipeline(IterativeImputer(), FunctionTransformer(np.log1p)), ["size", "count"]),
    (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["size"]),
    (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["kind"]),
)
model = make_pipeline(columns, KNeighborsClassifier()).fit(train, labels)
print(model.score(test, test_labels), table.iloc[0])
plt.subplots(figsize=(1, 1))[1].hist(table["count"])
plt.show()
table.head()
"""


def use_libraries(shell: Shell) -> None:
    """Run a cell like a student's, recorded as theirs are, and leave none of its names behind."""
    names_before = dict(shell.user_ns)
    shell.begin(2**20, rerun=False, announce=lambda _: None)
    shell.recorder = Recorder(shell.user_ns, Orders())
    with warnings.catch_warnings(action="ignore"):
        shell.run(_CELL, 0, [], None)
    shell.recorder = None
    shell.user_ns.clear()
    shell.user_ns.update(names_before)
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
