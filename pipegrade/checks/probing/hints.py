"""What to try after an exception: the usual cause of each message that students commonly meet."""

import re

from pipegrade.runner.replies import CodeError
from pipegrade.runner.run import STOPPED

_REMOVED_ARGUMENTS = {
    "sparse": "It is now called `sparse_output`.",
    "base_estimator": "It is now called `estimator`.",
    "normalize": "Put a scaler in the pipeline instead.",
    "verbose": "Leave it out.",
    "categorical_features": "Choose the columns with a `ColumnTransformer` instead.",
    "n_values": "Use `categories` instead.",
    "multi_class": "Leave it out.",
    "force_all_finite": "It is now called `ensure_all_finite`.",
}
POSITIONS = (
    "A `ColumnTransformer` puts its columns in the order of its groups, and an encoder adds "
    "columns, so positions from the raw table are wrong after either."
)
NEEDS_NAMES = (
    r"only supported for dataframes|only integers, slices|'numpy.ndarray' object has no attr"
)
# The first pattern that is found in an error's summary gives the hint.
_BY_MESSAGE = {
    rf"^{STOPPED}": "Look for a loop that never ends, or for a step far larger than it need be.",
    r"'ellipsis'": "A `...` is still waiting to be replaced by your code.",
    # Classes of the student's own.
    r"estimator class instead|instead of a class|missing 1 required positional argument: 'X'": (
        "A step is a class where an object is needed: write `Step()`, with the parentheses."
    ),
    r"missing 1 required positional argument: 'y'": "`fit` needs both the rows and their labels.",
    r"__sklearn_tags__|does not implement a 'get_params'|no attribute '[gs]et_params'": (
        "A class of your own must inherit from `BaseEstimator`, or scikit-learn can't copy or "
        "inspect it: `class MyStep(TransformerMixin, BaseEstimator):`."
    ),
    r"Cannot clone object.*constructor": (
        "The `__init__` of your class must store each argument unchanged, under the same name. "
        "Do any other work in `fit`."
    ),
    r"'NoneType' object has no attribute '(transform|predict)'": (
        "The `fit` of your class must end with `return self`."
    ),
    r"Label(Encoder|Binarizer)\.fit": (
        "That encoder is for the labels `y`, and doesn't work in a pipeline. Use an encoder for "
        "input columns, such as `OneHotEncoder`."
    ),
    r"\.fit(_transform)?\(\) takes 2 positional": (
        "A pipeline passes the labels to every step, so write `def fit(self, X, y=None)`."
    ),
    r"Pipeline instance is not fitted": (
        "Call `fit` first. If you did, and a pipeline ends in a class of your own: scikit-learn "
        "looks for an attribute whose name ends in an underscore, so have its `fit` set one, such "
        "as `self.fitted_ = True`."
    ),
    r"^NotFittedError": (
        "Call `fit` on the training rows first. A class of your own counts as fitted once its "
        "`fit` has set an attribute whose name ends in an underscore."
    ),
    r"steps should be transformers": (
        "Every step but the last needs `fit` and `transform`. Wrap a plain function in "
        "`FunctionTransformer`, and put the model last."
    ),
    # Columns that aren't where a step looks for them.
    r"all features must be in|out of bounds for axis 1|positional indexers? (are|is) out-of-b": (
        f"A step asks for a column position that its input doesn't have. {POSITIONS}"
    ),
    NEEDS_NAMES: (
        "An earlier step turned the table into an array, which has no column names or pandas "
        'methods. Keep it a table with `set_output(transform="pandas")`, or choose the columns '
        "in the first step."
    ),
    r"feature names should match|columns are missing|has \d+ features, but": (
        "The object was fitted on other columns than it gets now. That happens when the table is "
        "changed outside the pipeline, as by `get_dummies` before the split, or when `get_dummies` "
        "makes other columns for other rows. Start from the raw columns, and let an encoder in "
        "the pipeline learn the categories."
    ),
    r"not (a column|columns) of the dataframe|not in index|are in the \[columns\]": (
        "The table has no column of that name at this step. Check its spelling. `get_dummies` "
        "and an earlier `ColumnTransformer` rename columns, and a column that you added outside "
        "the pipeline is not in raw rows."
    ),
    r"Expected (a 2-dimensional|2D array)": (
        'This step needs a table, even for one column: write `["name"]` in place of `"name"`.'
    ),
    # Values that a step can't take.
    r"contains NaN": "A gap reaches this step. Fill it first, with an imputer that looks for NaN.",
    r"contains infinity": "An earlier step takes the logarithm of zero, or divides by it.",
    r"could not convert string to float|non-numeric data|argument 0 of type str": (
        "A text column reaches a step that needs numbers. Give text its own imputer, which takes "
        "the commonest value, and then an encoder."
    ),
    r"loop of ufunc does not support": (
        "An earlier step put numbers and text into one array, so the numbers became objects. Keep "
        "them in separate groups of columns, each with all its steps. If you choose columns by "
        f"position, check the positions too. {POSITIONS}"
    ),
    r"unknown categories": "Tell the encoder what to do with a category that it has never seen.",
    r"strictly positive data": "Box-Cox needs values above zero, and this column has others.",
    r"Cannot center sparse|not support sparse|Sparse data was passed": (
        "The encoder returns a sparse matrix, which the next step can't take. Give the encoder "
        "`sparse_output=False`."
    ),
    r"inconsistent numbers of samples": (
        "The rows and the labels differ in number. Take both from the same part of the split, "
        "and drop a row from both or from neither."
    ),
    # Names, libraries and files.
    r"IterativeImputer is experimental": (
        "First run `from sklearn.experimental import enable_iterative_imputer`."
    ),
    r"'get_feature_names'": "That method is now called `get_feature_names_out`.",
    r"fillna\(\) got an unexpected keyword argument 'method'": (
        "pandas 3 has removed `method`. Let an imputer fill the gaps."
    ),
    r"^(Syntax|Indentation|Tab)Error": (
        "Python can't read this cell. Look at this line and the one before it for an unclosed "
        "bracket or quote, a missing comma, or uneven indentation."
    ),
    r"^NameError": (
        "Nothing above this line defines the name. Check its spelling, and define it further up."
    ),
    r"^ModuleNotFoundError": "The grader has only the course's libraries. Do without this one.",
    r"^(FileNotFound|Permission|URL)Error": (
        "The grader has the lab's data and the files that you handed in, and no network."
    ),
}


def hint_for(error: CodeError) -> str:
    argument = re.search(r"__init__\(\) got an unexpected keyword argument '(\w+)'", error.message)
    if argument and argument[1] in _REMOVED_ARGUMENTS:
        name = argument[1]
        return f"Newer scikit-learn has removed the argument `{name}`. {_REMOVED_ARGUMENTS[name]}"
    for pattern, hint in _BY_MESSAGE.items():
        if re.search(pattern, error.summary, re.DOTALL):
            return hint
    if error.environment_error:
        return "This may happen only on the grader's machine, and not on yours."
    if error.statement >= 0:
        return "The error's message names what went wrong in this statement."
    return (
        "Your cells ran, but the answer must also work on other input. The error's message names "
        "what it can't take."
    )
