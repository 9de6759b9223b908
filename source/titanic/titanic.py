# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [raw]
# # ASSIGNMENT CONFIG
# name: titanic
# files:
#   - data
# export_cell: false
# tests:
#   ok_format: false

# %% [markdown]
# # Titanic: one object, a black-box model, smarter imputers
#
# **Goal.** Turn a table with gaps, text and lopsided numbers into something a model can use, in a
# way that never peeks at the test rows. By the end you can:
#
# - keep every preprocessing step in **one object** that learns from the training rows only,
# - say what scaling is worth to a model that measures distances,
# - fill gaps from the other columns, and check that the invented values make sense.
#
# Work in pairs. Read the recap first; the three graded steps then take about **25 minutes**.
#
# | Part | Time | Points |
# |---|---|---|
# | Steps 1 to 6: recap | read and run | |
# | Step 7: one object | 5 min | 3 |
# | Step 8: a black-box model, and simulation 1 | 10 min | 3 |
# | Step 9: smarter imputers, and simulation 2 | 10 min | 3 |
# | A written answer | a few sentences | 2 |
#
# Replace each `...` with your code. The `grader.check` cell after an answer finds the usual mistakes,
# and says what is left for the **hidden tests**, which run after you hand in. All tests feed rows to
# your objects and look at what comes out, so any correct way of writing an answer earns full marks.
# They ask only for what this notebook lists.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.experimental import enable_iterative_imputer  # unlocks IterativeImputer
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

# %% [markdown]
# ## Recap: steps 1 to 6
#
# Nothing to write here. Run each cell, and notice what each step **learns** from the data.
#
# ### Step 1: look
#
# Each row is one of 891 passengers. We want to predict `Survived`.

# %% tags=["load"]
passengers = pd.read_csv("data/titanic.csv")
passengers.head()

# %% [markdown]
# We use seven columns: ticket class (`Pclass`), `Sex`, `Age`, siblings and spouses aboard (`SibSp`),
# parents and children aboard (`Parch`), `Fare`, and the port (`Embarked`).
#
# ### Step 2: split
#
# The test rows stand in for passengers we have never seen. So we split **before** anything is
# learned, even something as small as a median.

# %% tags=["split"]
X = passengers[["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]]
y = passengers["Survived"]
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.2, stratify=y, random_state=42
)
print(len(X_train), "training rows,", len(X_test), "test rows")

# %% [markdown]
# ### Step 3: impute
#
# Most models refuse a gap (`NaN`). An imputer learns a stand-in with `fit` and fills it in with
# `transform`: for example the median for a number, and the most frequent value for a category.

# %% tags=["illustration"]
print("Gaps:", X_train.isna().sum().to_dict())
age_imputer = SimpleImputer(strategy="median").fit(X_train[["Age"]])
print("Learned median age:", age_imputer.statistics_[0])

# %% [markdown]
# ### Step 4: encode
#
# Models need numbers, not text. One-hot encoding learns the list of categories and makes a 0/1 column
# for each. `Pclass` is a category too, although it is written with digits. With
# `handle_unknown="ignore"`, a port that the encoder never saw becomes all zeros instead of a crash.

# %% tags=["illustration"]
port_encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
port_encoder.fit(X_train[["Embarked"]].dropna())
ports = pd.DataFrame({"Embarked": ["S", "C", "Belfast"]})
pd.DataFrame(
    port_encoder.transform(ports), index=ports["Embarked"], columns=port_encoder.categories_[0]
)

# %% [markdown]
# ### Step 5: reshape
#
# A few very expensive tickets squeeze all the others into one corner. **Skewness** measures that: 0 is
# symmetric, and a large value means a long tail. `np.log1p`, which is log(1 + x), pulls the tail in
# and copes with free tickets.

# %% tags=["illustration"]
fares = X_train["Fare"]
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 2.6))
left.hist(fares, bins=30, histtype="stepfilled")
left.set(title=f"Fare: skewness {fares.skew():.2f}", xlabel="pounds", ylabel="passengers")
right.hist(np.log1p(fares), bins=30, histtype="stepfilled")
right.set(title=f"log1p(Fare): skewness {np.log1p(fares).skew():.2f}", xlabel="log(1 + pounds)")
plt.show()

# %% [markdown]
# ### Step 6: scale
#
# Years, pounds and head counts are different units. `StandardScaler` learns each column's mean and
# standard deviation, and brings them to 0 and 1.

# %% tags=["illustration"]
number_columns = ["Age", "SibSp", "Parch", "Fare"]
recap_scaler = StandardScaler().fit(X_train[number_columns])
pd.DataFrame(
    {"learned mean": recap_scaler.mean_, "learned deviation": recap_scaler.scale_},
    index=number_columns,
).round(2)

# %% [markdown] tags=["requirements"]
# ## Four rules for every answer
#
# The tests hold **each object in steps 7, 8 and 9** to these rules.
#
# 1. **Learn from all the training rows, and from no others.** No median, scale, list of categories or
#    choice of settings may depend on a test row. Looking at all rows is fine; learning from them is
#    *leakage*. A row must also come out the same whichever other rows are transformed with it.
# 2. **No `NaN`, infinity or text reaches the model.** Tomorrow's passenger may have a gap in *any* of
#    the seven columns, also in one that is complete today.
# 3. **An unseen category doesn't crash**, be it in `Pclass`, `Sex` or `Embarked`.
# 4. **Where you reshape `Fare`, no scaler comes before that.** Simulation 1 shows why.
#
# Each object takes **raw rows**, like those of `X_train`. The tests also fit copies of it on other
# rows, and find your split under the names `X_train`, `X_test`, `y_train` and `y_test`.

# %% tags=["hidden-setup"]
from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Pclass", "Sex", "Embarked"]
LOWEST_ACCURACY = 0.75

# %% tags=["public-setup"]
from pipegrade.checks.quick import (
    check_accuracy,
    check_fitted,
    check_imputed,
    check_scaled,
    check_skew,
    check_table,
    check_unchanged,
    defined,
    is_near,
    report,
)


def check_rules(env, *names):
    levels = ["Pclass", "Sex", "Embarked"]
    return [check_fitted(env, name, ["Age", "SibSp", "Parch", "Fare", *levels], levels) for name in names]


def check_baseline(env):
    if not is_near(defined(env, "accuracy_baseline"), 0.615, 0.1):
        yield "accuracy_baseline should be the share of test passengers who died, from 0 to 1."

# %% [markdown]
# ## Step 7: one object (5 minutes)
#
# `make_pipeline` runs steps in order, and `ColumnTransformer` gives each group of columns its own steps.
# Its `fit_transform(rows)` learns and applies; `transform(rows)` only applies. Here are the recap's steps,
# ready to use:

# %%
fill_median = SimpleImputer(strategy="median")
fill_commonest = SimpleImputer(strategy="most_frequent")
take_log = FunctionTransformer(np.log1p)
one_hot_encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)

# %% [raw]
# # BEGIN QUESTION
# name: q7
# points: 3

# %% [markdown]
# **Your task.** Build `preprocess`, and use it to make `X_train_ready` and `X_test_ready`. Besides the
# four rules:
#
# - All seven inputs contribute to **12 columns**: one for each number, and one for each category of
#   `Pclass` (3), `Sex` (2) and `Embarked` (3).
# - `Fare` is reshaped to a skewness **between −1.5 and 1.5**.
# - `Age`, `SibSp`, `Parch` and `Fare` are **scaled**.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q7"]
# Put each group's steps in order. The first is done.
number_steps = make_pipeline(fill_median, StandardScaler())
fare_steps = make_pipeline(fill_median, take_log, StandardScaler())  # SOLUTION
category_steps = make_pipeline(fill_commonest, one_hot_encode)  # SOLUTION

column_groups = [
    ("numbers", number_steps, ["Age", "SibSp", "Parch"]),
    ("fare", fare_steps, ["Fare"]),
    ("categories", category_steps, ["Pclass", "Sex", "Embarked"]),
]
# A ColumnTransformer of those groups. Which rows may it learn from?
preprocess = ColumnTransformer(column_groups)  # SOLUTION
X_train_ready = preprocess.fit_transform(X_train)  # SOLUTION
X_test_ready = preprocess.transform(X_test)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check for leakage, the order of the steps for Fare, and all four scales.
""" # END TEST CONFIG
def test_q7_quick(env):
    """Both tables have 12 columns, and preprocess takes any new row"""
    advice = "Drop no category, and fill gaps before you encode."
    report(
        check_table(env, "X_train_ready", "X_train", 12, advice),
        check_table(env, "X_test_ready", "X_test", 12, advice),
        *check_rules(env, "preprocess"),
        check_skew(env, "preprocess", "Fare", 1.5),
        check_scaled(env, "preprocess", ["Age", "Fare"]),
    )


test_q7_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
""" # END TEST CONFIG
def test_q7_leakage(env):
    """Both tables come from a preprocess that learned from the training rows, and no others"""
    preprocess = titanic.answer(env, "preprocess")
    checks.no_leakage(preprocess)
    checks.is_training_output(titanic.answer(env, "X_train_ready"), preprocess)
    checks.is_test_output(titanic.answer(env, "X_test_ready"), preprocess)
    checks.fitted_on_training_rows(preprocess)


test_q7_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q7_gaps(env):
    """No NaN, infinity or text comes out, whichever column has a gap"""
    checks.no_nan(titanic.answer(env, "preprocess"))


test_q7_gaps(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q7_unseen(env):
    """An unseen category does not crash"""
    checks.survives_unseen_category(titanic.answer(env, "preprocess"), CATEGORIES)


test_q7_unseen(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q7_columns(env):
    """All seven inputs contribute to 12 columns"""
    checks.uses_every_column(titanic.answer(env, "preprocess"))
    checks.has_columns(titanic.answer(env, "preprocess"), 12)


test_q7_columns(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q7_order(env):
    """Fare is reshaped before it is scaled"""
    checks.reshapes_before_scaling(titanic.answer(env, "preprocess"), "Fare")


test_q7_order(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q7_skew(env):
    """Fare loses its long tail"""
    checks.skew_below(titanic.answer(env, "preprocess"), "Fare", 1.5)


test_q7_skew(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q7_scale(env):
    """The numbers are on a common scale"""
    checks.on_common_scale(titanic.answer(env, "preprocess"), NUMBERS)


test_q7_scale(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ## Step 8: a black-box model (10 minutes, with simulation 1)
#
# k-NN lets the k **nearest** training passengers vote. This function puts it after your steps, so that
# `fit`, `predict` and `score` take raw rows.

# %%
def knn_pipeline(for_numbers, for_fare, for_categories):
    steps = make_column_transformer(
        (for_numbers, ["Age", "SibSp", "Parch"]),
        (for_fare, ["Fare"]),
        (for_categories, ["Pclass", "Sex", "Embarked"]),
    )
    # clone makes an unfitted copy, so that fitting one model can't change another.
    return make_pipeline(clone(steps), KNeighborsClassifier())

# %% [raw]
# # BEGIN QUESTION
# name: q8
# points: 3

# %% [markdown]
# > **Predict before you run.** "Nobody survived" is right for 6 passengers in 10. Unscaled, `Fare` can
# > differ by 500 and `Sex` by only 1. How accurate is k-NN without scaling, and with it?
#
# **Your task.** Fit two pipelines that **end in k-NN**. Besides the four rules:
#
# - `knn_unscaled` uses `Sex`, `Age` and `Fare` at least, and **doesn't scale** `Age` or `Fare`.
# - `knn_scaled` uses and **scales** all four numbers. It reaches an accuracy of **0.75** in
#   *cross-validation*: we cut the rows into parts, score each part with a copy fitted on the others,
#   and average.
# - Report three accuracies **on the test rows**, as fractions with three decimals or more.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q8"]
# BEGIN SOLUTION NO PROMPT
# The steps from step 7, repeated so that this cell stands alone.
number_steps = make_pipeline(clone(fill_median), StandardScaler())
fare_steps = make_pipeline(fill_median, take_log, StandardScaler())
category_steps = make_pipeline(fill_commonest, one_hot_encode)

# END SOLUTION
# Each is knn_pipeline(for_numbers, for_fare, category_steps).fit(rows, labels).
# Unscaled, ages stay in years and fares in pounds: fill_median alone is for both.
knn_unscaled = knn_pipeline(fill_median, fill_median, category_steps).fit(X_train, y_train)  # SOLUTION
# Scaled, use your steps from step 7.
knn_scaled = knn_pipeline(number_steps, fare_steps, category_steps).fit(X_train, y_train)  # SOLUTION

# The accuracy of "nobody survived", then each model's score(rows, labels).
accuracy_baseline = (y_test == 0).mean()  # SOLUTION
accuracy_unscaled = knn_unscaled.score(X_test, y_test)  # SOLUTION
accuracy_scaled = knn_scaled.score(X_test, y_test)  # SOLUTION
print("baseline:", accuracy_baseline, "unscaled:", accuracy_unscaled, "scaled:", accuracy_scaled)

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check for leakage, the order for Fare, the last step, the exact accuracies, and the 0.75.
""" # END TEST CONFIG
def test_q8_quick(env):
    """One model is scaled, both take any new row, and the accuracies are theirs"""
    report(
        *check_rules(env, "knn_unscaled", "knn_scaled"),
        check_unchanged(env, "knn_unscaled", ["Age", "Fare"], "To see what scaling does, only fill its gaps."),
        check_scaled(env, "knn_scaled", ["Age", "Fare"]),
        check_baseline(env),
        check_accuracy(env, "accuracy_unscaled", "knn_unscaled"),
        check_accuracy(env, "accuracy_scaled", "knn_scaled"),
    )


test_q8_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q8_leakage(env):
    """The models learn from all the training rows, and no others"""
    models = titanic.answers(env, "knn_unscaled", "knn_scaled")
    for model in models:
        checks.no_leakage(model)
    for model in models:
        checks.fitted_on_training_rows(model)


test_q8_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q8_gaps(env):
    """No NaN reaches the models, whichever column has a gap"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.no_nan(model)


test_q8_gaps(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q8_unseen(env):
    """An unseen category does not crash"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.survives_unseen_category(model, CATEGORIES)


test_q8_unseen(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q8_order(env):
    """Where Fare is reshaped, no scaler comes first"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.reshapes_before_scaling(model, "Fare")


test_q8_order(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q8_scale(env):
    """One model is scaled and the other is not"""
    unscaled, scaled = titanic.answers(env, "knn_unscaled", "knn_scaled")
    checks.on_common_scale(scaled, NUMBERS)
    checks.uses_every_column(scaled, NUMBERS)
    checks.left_unscaled(unscaled, ["Age", "Fare"])
    checks.uses_every_column(unscaled, ["Sex", "Age", "Fare"])


test_q8_scale(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q8_reported(env):
    """The reported accuracies are those on the test rows"""
    checks.reports_baseline(titanic.answer(env, "accuracy_baseline"))
    checks.reports_score(*titanic.answers(env, "accuracy_unscaled", "knn_unscaled"))
    checks.reports_score(*titanic.answers(env, "accuracy_scaled", "knn_scaled"))


test_q8_reported(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q8_score(env):
    """Both models end in k-NN, and the scaled one is accurate enough"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.ends_in_neighbours(model)
    checks.score_at_least(titanic.answer(env, "knn_scaled"), LOWEST_ACCURACY)


test_q8_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# Without scaling, "nearest" mostly means "paid about the same", and `Sex` hardly counts.
#
# ### Simulation 1: shape before scale
#
# > **Predict before you run.** After scaling, every fare below the mean is negative. What will `log` do
# > with those? And `log1p`, which accepts anything above −1?

# %% tags=["illustration"]
def standardize(values):
    return (values - values.mean()) / values.std()


with np.errstate(invalid="ignore"):  # we count the NaN ourselves
    orders = {
        "log1p, then scale": standardize(np.log1p(X_train["Fare"])),
        "scale, then log": np.log(standardize(X_train["Fare"])),
        "scale, then log1p": np.log1p(standardize(X_train["Fare"])),
    }

figure, axes = plt.subplots(1, 3, figsize=(9, 2.6), sharey=True)
for axis, (order, result) in zip(axes, orders.items(), strict=True):
    axis.hist(result.dropna(), bins=30, histtype="stepfilled")
    axis.set_title(order)
    print(
        f"{order}: {result.isna().sum():3} NaN in {len(result)}, mean {result.mean():5.2f}, "
        f"deviation {result.std():.2f}, skewness {result.skew():5.2f}"
    )
axes[0].set_ylabel("passengers")
plt.show()

# %% [markdown]
# Scaling first fails loudly with `log`, and **silently** with `log1p`: no `NaN`, but much of the tail
# remains and the scaling is undone. That is rule 4. Check your order in steps 7 and 8.
#
# ## Step 9: smarter imputers (10 minutes, with simulation 2)
#
# The median gives a widow and a child the same age. Two imputers use the **other columns that you hand
# them**. `KNNImputer` averages the nearest passengers' ages. `IterativeImputer` predicts each column
# from the others by regression, in turn, until the values settle.
#
# ### Simulation 2: swap the imputer
#
# > **Predict before you run.** Which imputer shrinks the spread of `Age` most? Can one invent an
# > impossible age?

# %% tags=["illustration"]
family = X_train[["Age", "Pclass", "SibSp", "Parch"]]
unknown = family["Age"].isna().to_numpy()
imputers = {
    "median": SimpleImputer(strategy="median"),
    "k-NN": KNNImputer(),
    "iterative": IterativeImputer(random_state=0),
}

print(f"{'observed':>9}: deviation {family['Age'].std():.2f}")
figure, axes = plt.subplots(1, 3, figsize=(9, 2.6), sharey=True)
bins = np.arange(-12, 84, 4)
for axis, (kind, imputer) in zip(axes, imputers.items(), strict=True):
    ages = np.asarray(imputer.fit_transform(family))[:, 0]
    print(f"{kind:>9}: deviation {ages.std(ddof=1):.2f}, {(ages < 0).sum()} negative ages")
    axis.hist(ages[~unknown], bins, histtype="stepfilled", color="lightgray", label="observed")
    axis.hist(ages[unknown], bins, histtype="step", linewidth=2, label="invented")
    axis.axvline(0, color="black", linestyle=":")
    axis.set(title=kind, xlabel="Age")
axes[0].set_ylabel("passengers")
axes[-1].legend(loc="upper right")
plt.show()

# %%
def imputer_pipeline(for_numbers, for_categories):
    """As knn_pipeline, but all four numbers are one group, so that Fare can help to impute Age."""
    steps = make_column_transformer(
        (for_numbers, ["Age", "SibSp", "Parch", "Fare"]),
        (for_categories, ["Pclass", "Sex", "Embarked"]),
    )
    return make_pipeline(clone(steps), KNeighborsClassifier())

# %% [raw]
# # BEGIN QUESTION
# name: q9
# points: 3

# %% [markdown]
# The median piles every gap on one spot. The regression doesn't know that ages stop at zero.
#
# **Your task.** Put each imputer **inside a pipeline** that ends in k-NN: a `KNNImputer` in
# `model_knn_imputer`, an `IterativeImputer` in `model_iterative`. Besides the four rules:
#
# - Imputed ages **depend on other columns**, so no earlier step fills them.
# - `KNNImputer` measures distances on **comparable scales**. (Scalers let `NaN` through.)
# - **No imputed age is negative**: `min_value` sets a floor. That floor is **in years**; after a
#   `StandardScaler`, 0 would mean the average age.
# - Both reach **0.75** in cross-validation.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q9"]
# BEGIN SOLUTION NO PROMPT
# The steps from step 7, repeated so that this cell stands alone.
category_steps = make_pipeline(fill_commonest, one_hot_encode)

# END SOLUTION
# Each is an imputer and a scaler: which comes first? The numbers arrive in years, heads and pounds.
neighbour_steps = make_pipeline(StandardScaler(), KNNImputer())  # SOLUTION
regression_steps = make_pipeline(IterativeImputer(min_value=0), StandardScaler())  # SOLUTION

# Each is imputer_pipeline(those steps, category_steps).fit(rows, labels).
model_knn_imputer = imputer_pipeline(neighbour_steps, category_steps).fit(X_train, y_train)  # SOLUTION
model_iterative = imputer_pipeline(regression_steps, category_steps).fit(X_train, y_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check for leakage, the kind of each imputer, the scales that KNNImputer sees, the last step, and the 0.75.
""" # END TEST CONFIG
def test_q9_quick(env):
    """Both models take any new row, and invent ages that make sense"""
    names = ["model_knn_imputer", "model_iterative"]
    report(*check_rules(env, *names), *(check_imputed(env, name, "Age") for name in names))
    assert env[names[0]] is not env[names[1]], "Build a model for each imputer."


test_q9_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q9_leakage(env):
    """The models learn from all the training rows, and no others"""
    models = titanic.answers(env, "model_knn_imputer", "model_iterative")
    for model in models:
        checks.no_leakage(model)
    for model in models:
        checks.fitted_on_training_rows(model)


test_q9_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q9_gaps(env):
    """No NaN reaches the models, whichever column has a gap"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.no_nan(model)


test_q9_gaps(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q9_unseen(env):
    """An unseen category does not crash"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.survives_unseen_category(model, CATEGORIES)


test_q9_unseen(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q9_order(env):
    """Where Fare is reshaped, no scaler comes first"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.reshapes_before_scaling(model, "Fare")


test_q9_order(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q9_informed(env):
    """Each model has its own imputer, whose ages depend on other columns"""
    by_neighbours, by_regression = titanic.answers(env, "model_knn_imputer", "model_iterative")
    for model in (by_neighbours, by_regression):
        checks.imputes_from_other_columns(model, "Age")
    checks.imputes_from_neighbours(by_neighbours, "Age")
    checks.imputes_by_regression(by_regression, "Age")
    checks.impute_differently(by_neighbours, by_regression, "Age")


test_q9_informed(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q9_distance(env):
    """The k-NN imputer measures distance on comparable scales"""
    checks.imputer_weighs_fairly(titanic.answer(env, "model_knn_imputer"), "Age", wide="Fare")


test_q9_distance(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q9_possible(env):
    """No imputed age is negative, and the floor is in years"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.imputes_at_least(model, "Age", 0)
    checks.floor_in_own_units(titanic.answer(env, "model_iterative"), "Age")


test_q9_possible(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q9_score(env):
    """Both models end in k-NN, and are accurate enough"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.ends_in_neighbours(model)
        checks.score_at_least(model, LOWEST_ACCURACY)


test_q9_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# > **Predict before you run.** We cross-validate your three pipelines, so each imputer is fitted anew
# > for every part. How much accuracy will the smarter ones gain?

# %% tags=["illustration"]
contenders = {"median": knn_scaled, "k-NN": model_knn_imputer, "iterative": model_iterative}
for imputer_name, contender in contenders.items():
    if contender is not ...:  # runs once you have answered
        part_scores = cross_val_score(contender, X_train, y_train, cv=5)
        print(f"{imputer_name:>9}: accuracy {part_scores.mean():.3f}, parts {part_scores.round(2)}")

# %% [markdown]
# The imputers differ less than the parts do. Better ages needn't mean better predictions, so measure
# before you pay for a slower step.
#
# ## A leak that you can't see in the score
#
# The cell below breaks rule 1 on purpose. It prepares three columns twice, once learning from the training
# rows and once from all rows, and scores k-NN on each.
#
# > **Predict before you run.** How much higher will the leaky score be?

# %% tags=["illustration"]
few = ["Age", "Fare", "Pclass"]
for label, learn_from in [("training rows", X_train), ("all rows", X)]:
    prepare = make_pipeline(SimpleImputer(), StandardScaler()).fit(learn_from[few])
    voter = KNeighborsClassifier().fit(prepare.transform(X_train[few]), y_train)
    accuracy = voter.score(prepare.transform(X_test[few]), y_test)
    print(f"learned from {label}: mean age {prepare[0].statistics_[0]:.2f}, score {accuracy:.3f}")

# %% [markdown]
# The two scores differ by a few of the 179 test passengers. Another random split would move either
# of them by more than that, so nobody could spot this leak from the score.

# %% [raw]
# # BEGIN QUESTION
# name: written
# manual: true
# points: 2

# %% [markdown]
# **Written answer.** Why does the leaky pipeline's score look fine here? And why is it still wrong: when
# would the same mistake mislead you badly? Write three to five sentences; a TA marks them.

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# The split is random and the training rows are 80% of the table, so a mean or a deviation from all rows is
# almost the same as one from the training rows, and few neighbours change. The score is meant to predict how
# the model does on passengers that played no part in building it, and the leaky one no longer measures that.
# The gap grows when the table is small, when the test rows hold outliers or come from another time or place,
# and above all when the leaking step uses the labels, as target encoding or choosing k does. The score alone
# can't tell us which case we are in, so we keep every learned step inside the pipeline.
#
# *Marking: 1 point for why the statistics barely differ, 1 point for a case in which the leak misleads.*

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION

# %% [markdown]
# ## Hand in
#
# 1. Restart the kernel and run all cells from the top. The three `grader.check` cells should pass.
# 2. Save the notebook. On Colab, choose *File > Download > Download .ipynb*.
# 3. Upload that one `.ipynb` file where your course asks for it. You don't need a PDF, and we have the data.
# 4. Add your partner. On Gradescope, one of you uploads, and then adds the other under *Group Members* on the
#    submission's page. Check both names after every upload. Elsewhere, join the same group before you upload.
#
# *Data: Kaggle's Titanic training set, from the R package titanic (CC0).*
