# %% [raw]
# # ASSIGNMENT CONFIG
# tests:
#   ok_format: false

# %% [markdown]
# # How many stars does a review give?
#
# **Goal.** Predict a review's stars from its text, and say how large the error will be for a **new product**.
#
# Replace each `...` with your code. A `grader.check` cell gives quick help, and hidden tests run after you hand in.

# %%
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline

# %% [markdown]
# Reviews of one product are alike, so the split keeps each product on one side.

# %% tags=["split"]
reviews = pd.read_csv("data/reviews.csv", sep=";")
splitter = GroupShuffleSplit(1, test_size=0.25, random_state=0)
train, test = next(splitter.split(reviews, groups=reviews["product"]))
X_train, X_test = reviews["text"].iloc[train], reviews["text"].iloc[test]
y_train, y_test = reviews["stars"].iloc[train], reviews["stars"].iloc[test]
products_train = reviews["product"].iloc[train]

# %% tags=["hidden-setup"]
from sklearn.model_selection import GroupKFold

from pipegrade import checks

task = checks.Task("data/reviews.csv", target="stars", features=["text"], sep=";")
BY_PRODUCT = {"folds": GroupKFold(4), "groups": "product"}

# %% tags=["public-setup"]
from pipegrade.checks.quick import check_fitted, report

# %% [raw]
# # BEGIN QUESTION
# name: q1

# %% [markdown]
# ## A model of text (2 points)
#
# Fit `model`, a pipeline that takes texts such as `X_train`. It learns from **all the training rows and no others**, and
# its RMSE is **at most 0.95** when we fit it again on other products.

# %% [raw]
# # BEGIN SOLUTION

# %%
model = make_pipeline(TfidfVectorizer(), Ridge()).fit(X_train, y_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
""" # END TEST CONFIG
def test_takes_text(env):
    """The model is fitted, and predicts from raw text"""
    report(check_fitted(env, "model"))

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
""" # END TEST CONFIG
def test_rows(env):
    """The model learns from the training rows, and from no others"""
    checks.no_leakage(task.answer(env, "model"))
    checks.fitted_on_training_rows(task.answer(env, "model"))

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
failure_message: Lecture 5 shows a model of text.
""" # END TEST CONFIG
def test_error(env):
    """The error is small for new products"""
    checks.score_at_least(task.answer(env, "model"), 0.95, "rmse", **BY_PRODUCT)

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: q2

# %% [markdown]
# ## Its error (2 points)
#
# Give both numbers to three decimals or more.
#
# - `rmse_cv` is the model's mean RMSE in cross-validation on the training rows, with `GroupKFold(4)` by product.
# - `rmse_test` is its RMSE on the test rows.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
scores = cross_val_score(
    model, X_train, y_train, groups=products_train, cv=GroupKFold(4), scoring="neg_root_mean_squared_error"
)
# END SOLUTION
rmse_cv = -scores.mean()  # SOLUTION
rmse_test = root_mean_squared_error(y_test, model.predict(X_test))  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
""" # END TEST CONFIG
def test_numbers(rmse_cv, rmse_test):
    """Both errors are numbers, and they differ"""
    assert ... not in (rmse_cv, rmse_test), "Define rmse_cv and rmse_test in the cell above."
    assert rmse_cv != rmse_test, "The two errors are measured on different rows, so they differ."

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
""" # END TEST CONFIG
def test_cross_validation(env):
    """rmse_cv keeps each product in one fold"""
    checks.reports_cv_score(*task.answers(env, "rmse_cv", "model"), "rmse", **BY_PRODUCT)

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
""" # END TEST CONFIG
def test_test_rows(env):
    """rmse_test is measured on the test rows"""
    checks.reports_score(*task.answers(env, "rmse_test", "model"), "rmse")

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: why
# manual: true
# points: 1

# %% [markdown]
# **Written answer (1 point).** Shuffled folds that ignore the products give a smaller error. Why is it the wrong one?

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# The model learns each product's usual stars from its name. That helps only for products that it has seen.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
