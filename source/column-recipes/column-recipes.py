# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [raw]
# # ASSIGNMENT CONFIG
# name: column-recipes
# files:
#   - data
# export_cell: false
# tests:
#   ok_format: false

# %% [markdown]
# # Column recipes: what each column needs, for each kind of model
#
# **Goal.** There is no one right way to prepare a table. It depends on the column, and on the model
# that comes next. By the end you can:
#
# - say why gradient descent needs scaled columns, and let the data choose how to reshape one,
# - encode a category with three levels, with seventeen, or with hundreds, without leaking the labels,
# - write the whole recipe for a distance model, a linear model and a tree.
#
# You should know `make_pipeline` and `ColumnTransformer`. The lab takes about **90 minutes**.
#
# | Part | Time | Points |
# |---|---|---|
# | 1. Scale for gradients | 10 min | 1 |
# | 2. Choose the power | 10 min | 2 |
# | 3. The dropped column | 10 min | 2 |
# | 4. Many levels | 15 min | 2 |
# | 5. Target encoding leaks | 15 min | 2 |
# | 6. `KNNImputer` by hand, and what imputers invent | 10 min | 1 |
# | 7. The map | 15 min | 4 |
# | A written answer | 5 min | 2 |
#
# Replace each `...` with your code. The `grader.check` cell after an answer finds the usual mistakes,
# and says what is left for the **hidden tests**, which run after you hand in. All tests feed rows to your
# functions and objects, also rows that you haven't seen, and look at what comes out. So any correct way
# of writing an answer earns full marks. They ask only for what this notebook lists.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.experimental import enable_iterative_imputer  # unlocks IterativeImputer
from sklearn.feature_extraction import FeatureHasher
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeClassifier

# %% [markdown]
# ## The data
#
# Each row is one of 891 passengers of the Titanic, and we want to predict `Survived`. `Pclass` is the
# ticket class, `SibSp` counts siblings and spouses aboard, `Parch` parents and children, and `Embarked`
# is the port.

# %% tags=["load"]
passengers = pd.read_csv("data/titanic.csv")
passengers.head()

# %% tags=["split"]
X = passengers.drop(columns=["PassengerId", "Survived"])
y = passengers["Survived"]
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.2, stratify=y, random_state=42
)
print(len(X_train), "training rows,", len(X_test), "test rows")

# %% [markdown] tags=["requirements"]
# Our demonstrations only look, so they use all 891 rows. Your answers are meant for a model, so **every
# transformer that you build** follows three rules:
#
# 1. It takes **raw rows**: a table like `X_train`, with all ten columns. A `ColumnTransformer` picks the
#    columns that you name, and drops the rest.
# 2. It is **fitted on all the training rows, and on no others**. A row comes out the same whichever other
#    rows are transformed with it.
# 3. Only **numbers** come out.
#
# The tests also fit copies of it on other rows, and find your split under the names `X_train`, `X_test`,
# `y_train` and `y_test`.

# %% tags=["hidden-setup"]
import numpy as np

from pipegrade import checks

titanic = checks.Task(
    "data/titanic.csv",
    target="Survived",
    features=["Pclass", "Name", "Sex", "Age", "SibSp", "Parch", "Ticket", "Fare", "Cabin", "Embarked"],
)
NUMBERS = ["Age", "SibSp", "Parch", "Fare"]
CATEGORIES = ["Sex", "Embarked"]

# %% tags=["public-setup"]
import numpy as np

from pipegrade.checks.quick import (
    called,
    check_fitted,
    check_numbers,
    check_returns,
    check_scaled,
    check_skew,
    check_width,
    defined,
    prepared,
    prepared_column,
    problem_with,
    report,
)


def check_recipe(env, name, gaps=(), unseen=()):
    yield from check_fitted(env, name, gaps, unseen)
    yield from check_numbers(env, name)


def check_one_level_each(env, name):
    table = prepared(defined(env, name), env["X_train"])
    if table.shape[1] == 8 and set(np.unique(table)) == {0, 1} and (table.sum(axis=1) != 3).any():
        yield f"{name} gives some passengers no level of one category. Fill a gap before you encode."


def check_titles(env, name):
    codes = len(prepared(defined(env, name), env["X_train"]).drop_duplicates())
    if codes not in (0, 5):
        yield f"Four common titles and the rare ones make 5 different codes, not {codes}."
    pair = env["X_train"][:2].assign(Name=["Doe, Col. John", "Doe, Judge. Jane"])
    if codes and (problem := problem_with(env[name], pair)):
        yield f"{name} can't take a title that it has never seen. {problem}"
    elif len(prepared(env[name], pair).round(6).drop_duplicates()) == 2:
        yield "An unseen title gets another code than the rare ones, and no model has learned that code."


def check_lone_tickets(env, name):
    rows, labels = env["X_train"], env["y_train"]
    found = np.ravel(called(env, name, rows.copy(), labels.copy())).astype(float)
    assert found.size == len(rows), f"Return one number a row, not {found.size} for {len(rows)} rows."
    if not np.isfinite(found).all():
        yield "Some rows get NaN. What does a ticket with a single row get?"
    alone = ~rows["Ticket"].duplicated(keep=False).to_numpy()
    died, survived = (found[alone & (np.ravel(labels) == label)].mean() for label in (0, 1))
    if abs(survived - died) >= 0.03:
        yield (
            f"Of the passengers who share their ticket with nobody, survivors get {survived:.2f} and the "
            f"others {died:.2f}. Only their own labels can have told them apart."
        )
    elif abs(died - np.mean(labels)) >= 0.05:
        yield f"A passenger who shares their ticket with nobody gets {died:.2f}, and not the overall mean."


def check_rank(env, name):
    table = prepared(defined(env, name), env["X_train"]).replace([np.inf, -np.inf], np.nan).dropna()
    if len(table) and (rank := np.linalg.matrix_rank(table - table.mean())) < table.shape[1]:
        yield (
            f"The {table.shape[1]} columns of {name} have rank {rank} beside an intercept, so some "
            "follow from the others. See part 3."
        )


def check_bare(env, name):
    rows = env["X_train"].assign(Fare=lambda rows: rows["Fare"].mask(np.arange(len(rows)) == 0))
    for column in ["Age", "Fare"]:
        values = prepared_column(defined(env, name), rows, column)
        if len(values) and not np.allclose(values, rows[column], equal_nan=True):
            yield f"{name} changes {column}, or fills its gaps. A tree needs neither."

# %% [markdown]
# ## 1. Scale for gradients (10 minutes)
#
# Linear models and neural networks often learn by **gradient descent**: from some weights, take a small
# step downhill on the loss, and repeat. For a linear model with squared error, the loss is a bowl.
#
# Put the columns in a matrix M with n rows, and subtract each column's mean. The eigenvalues of
# MᵀM / n then say how steeply the bowl curves along each of its axes. The steepest direction limits
# the size of a step, and the flattest decides how many steps it takes. So what counts is their **ratio**.

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 1

# %% [markdown]
# **Your task.** Write `curvatures(table)`. It takes a NumPy array of floats without gaps, with
# **one column or more**, and more rows than columns. It centres each column, and returns the eigenvalues of MᵀM / n,
# **smallest first** and not rounded. `np.linalg.eigvalsh` finds the eigenvalues of a symmetric matrix.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q1"]
def curvatures(table):
    # BEGIN SOLUTION
    centred = table - table.mean(axis=0)
    return np.linalg.eigvalsh(centred.T @ centred / len(centred))
    # END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check tables of other sizes.
""" # END TEST CONFIG
def test_q1_quick(env):
    """Small examples come out right"""
    table = np.array([[13.0, 5.0], [7.0, 5.0], [10.0, 6.0], [10.0, 4.0]])
    report(
        check_returns(env, "curvatures", [table], [0.5, 4.5], f"the table {table.tolist()}"),
        check_returns(env, "curvatures", [np.array([[1.0], [5.0]])], [4], "one column that holds 1 and 5"),
    )


test_q1_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
""" # END TEST CONFIG
def test_q1_other_tables(env):
    """The eigenvalues are right for other tables"""
    random = np.random.RandomState(1)
    for width in (2, 4, 1):
        table = random.normal(5, 3, (12, width)) @ random.normal(size=(width, width))
        checks.matches(
            titanic.answer(env, "curvatures").called(table),
            np.linalg.eigvalsh(np.atleast_2d(np.cov(table.T, bias=True))),
            tolerance=1e-5,
            hint="Centre each column, divide by the number of rows, and put the smallest first.",
        )


test_q1_other_tables(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# We now predict survival from `Age` and `Fare`, for the passengers whose age is known: once in years and
# pounds, and once standardized. Each run takes steps nearly as large as its bowl allows.
#
# > **Predict before you run.** Both runs end at the same predictions. Which path will zigzag, and how
# > many times as many steps will it take?

# %% tags=["illustration"]
def descend(matrix, target):
    """The weights after each step, until they are within 1% of the best; and the best."""
    best = np.linalg.lstsq(matrix, target, rcond=None)[0]
    steepest, flattest = np.linalg.svd(matrix, compute_uv=False) ** 2
    path = [np.zeros(2)]
    while np.linalg.norm(path[-1] - best) > 0.01 * np.linalg.norm(best) and len(path) < 500:
        gradient = matrix.T @ (matrix @ path[-1] - target)
        path.append(path[-1] - 2 / (steepest + flattest) * gradient)
    return np.array(path), best


aged = passengers.dropna(subset=["Age", "Fare"])
in_units = (aged[["Age", "Fare"]] - aged[["Age", "Fare"]].mean()).to_numpy()
bowls = {"years and pounds": in_units, "standardized": in_units / in_units.std(axis=0)}

figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for axis, (units, matrix) in zip(axes, bowls.items(), strict=True):
    path, best = descend(matrix, aged["Survived"].to_numpy())
    offsets = np.stack(np.meshgrid(*[np.linspace(-1.1, 1.1, 60) * np.linalg.norm(best)] * 2), -1)
    height = np.sqrt((offsets @ (matrix.T @ matrix) * offsets).sum(axis=-1))
    axis.contour(*(best + offsets).T, height.T, colors="lightgray", zorder=0)
    axis.plot(*path.T, marker=".")
    axis.annotate("start", path[0], xytext=(4, -10), textcoords="offset points")
    axis.set(title=f"{units}: {len(path) - 1} steps", aspect="equal")
    axis.set(xlabel="weight of Age", ylabel="weight of Fare")
    axis.locator_params(nbins=4)
    if (eigenvalues := curvatures(matrix.copy())) is not None:
        print(f"{units}: curvatures {np.round(eigenvalues, 2)}, ratio {np.max(eigenvalues) / np.min(eigenvalues):.1f}")
plt.show()

# %% [markdown]
# In years and pounds the bowl is a narrow valley, with a ratio of 13.4: the path bounces between its
# walls and creeps along its floor. Standardized, the ratio is 1.2 and downhill points almost at the goal.
#
# ## 2. Choose the power (10 minutes)
#
# A scaler changes a column's units, but not its shape. **Skewness** measures the shape: 0 is symmetric,
# and a large value means a long tail to the right. Four tools pull such a tail in:
#
# | Tool | What it does | What it learns |
# |---|---|---|
# | `np.log1p` | log(1 + x) | nothing |
# | Box-Cox | raises x to a power λ, where λ = 0 stands for the logarithm | the λ that gives the best bell shape |
# | Yeo-Johnson | the same with 1 + x, and a mirror image below zero | the same |
# | Quantiles | replaces each value by its rank, laid out as a bell | the training values, in order |
#
# > **Predict before you run.** Fifteen passengers paid nothing. One tool will refuse them, and one will
# > do something odd with them. Which?

# %% tags=["illustration"]
all_fares = passengers[["Fare"]]
tools = {
    "raw": FunctionTransformer(),
    "log1p": FunctionTransformer(np.log1p),
    "Box-Cox": PowerTransformer(method="box-cox"),
    "Yeo-Johnson": PowerTransformer(method="yeo-johnson"),
    "quantiles": QuantileTransformer(n_quantiles=891, output_distribution="normal"),
}
reshaped = {}
for tool, reshaper in tools.items():
    try:
        reshaped[tool] = pd.Series(np.ravel(reshaper.fit_transform(all_fares)))
    except ValueError as error:
        print(f"{tool} refuses: {error}")
print(f"Yeo-Johnson chose λ = {tools['Yeo-Johnson'].lambdas_[0]:.3f}")

figure, axes = plt.subplots(1, 4, figsize=(10, 2.6), layout="constrained")
for axis, (tool, shaped) in zip(axes, reshaped.items(), strict=False):
    axis.hist(shaped, bins=30, histtype="stepfilled")
    axis.set_title(f"{tool}\nskewness {shaped.skew():.2f}")
axes[0].set_ylabel("passengers")
plt.show()

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 2

# %% [markdown]
# Box-Cox needs values above zero. The quantiles pile all fifteen free tickets at −5.20, far from everyone
# else, and so make a tail on the other side. Yeo-Johnson finds a power a little stronger than the logarithm.
#
# But λ is a **learned number**, like a mean, and the one above has seen the test rows.
#
# **Your task.** Build and fit `fare_shaper`. Besides the three rules:
#
# - It makes **one column**, from `Fare`. On the training rows, its skewness lies **between −0.2 and 0.2**.
# - It **learns** how to reshape in its own `fit`, so that on other fares it chooses anew. Don't type λ in.
# - It gives a finite number for a free ticket, and for a **gap** in `Fare`.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q2"]
# BEGIN SOLUTION NO PROMPT
fare_steps = make_pipeline(SimpleImputer(strategy="median"), PowerTransformer(method="yeo-johnson"))
# END SOLUTION
fare_shaper = make_column_transformer((fare_steps, ["Fare"])).fit(X_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check that the curve is learned in fit, and not from test rows.
""" # END TEST CONFIG
def test_q2_quick(env):
    """fare_shaper gives one symmetric column, also for a free ticket or a gap"""
    report(
        check_recipe(env, "fare_shaper", gaps=["Fare"]),
        check_width(env, "fare_shaper", [1], "Keep Fare alone."),
        check_skew(env, "fare_shaper", "Fare", 0.2),
    )


test_q2_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 1.25
hidden: true
""" # END TEST CONFIG
def test_q2_leakage(env):
    """The power is learned, from all the training rows and no others"""
    shaper = titanic.answer(env, "fare_shaper")
    checks.no_leakage(shaper)
    checks.learns_power(shaper, "Fare")
    checks.fitted_on_training_rows(shaper)


test_q2_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q2_shape(env):
    """Fare becomes one symmetric column"""
    checks.has_columns(titanic.answer(env, "fare_shaper"), 1)
    checks.skew_below(titanic.answer(env, "fare_shaper"), "Fare", 0.2)


test_q2_shape(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q2_gaps(env):
    """A free ticket and a gap give finite numbers"""
    checks.no_nan(titanic.answer(env, "fare_shaper"))


test_q2_gaps(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ## 3. The dropped column (10 minutes)
#
# One-hot encoding gives each **level** (value) of a category a 0/1 column. A linear model adds a column
# of ones, for its intercept. The **rank** of a matrix counts the columns that can't be made from the others.
#
# > **Predict before you run.** Three ports and an intercept make four columns. What is their rank?

# %% tags=["illustration"]
ports = pd.get_dummies(passengers["Embarked"].dropna(), dtype=float)
ports.insert(0, "intercept", 1.0)
designs = {"every port": ports, "without C": ports.drop(columns="C")}
for caption, design in designs.items():
    print(f"{caption}: rank {np.linalg.matrix_rank(design)} of {design.shape[1]} columns")
ports.drop_duplicates()

# %% [markdown]
# In every row, C + Q + S equals the intercept. Add 5 to each port's weight and take 5 from the intercept,
# and no prediction changes: the weights have no one best value, and mean nothing. Dropping a level mends
# that. It becomes the **reference**, and the other weights say how a port differs from it.
#
# A penalty, as in `Ridge` or the default `LogisticRegression`, picks one set of weights by itself, so it
# needs no dropped level. And for a model that measures distances, dropping does harm.
#
# > **Predict before you run.** A port that the encoder never saw becomes all zeros. Once C is dropped,
# > how far is a passenger from Belfast from one who boarded at C?

# %% tags=["illustration"]
places = ["C", "Q", "S", "Belfast"]
corners = np.vstack([np.eye(3), np.zeros(3)])

figure, axes = plt.subplots(1, 2, figsize=(7, 3.2), layout="constrained")
for axis, caption, kept in zip(axes, designs, [corners, corners[:, 1:]], strict=True):
    apart = np.linalg.norm(kept[:, None] - kept, axis=-1)
    axis.imshow(apart, cmap="Blues", vmax=3)
    for (down, across), length in np.ndenumerate(apart):
        axis.text(across, down, f"{length:.2f}", ha="center", va="center")
    axis.set_xticks(range(4), places)
    axis.set_yticks(range(4), places)
    axis.set_title(f"distances, {caption}")
plt.show()

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 2

# %% [markdown]
# With every level kept, all known ports are equally far apart. Without C, that port is nearer to Q and S
# than they are to each other, and it can't be told from an unknown one.
#
# **Your task.** Build and fit two encoders of `Pclass`, `Sex` and `Embarked`. Besides the three rules:
#
# - `linear_encoder` is for a linear model without a penalty. It makes **5 columns**, which have **full
#   rank** beside an intercept. Don't add the intercept yourself.
# - `distance_encoder` is for k-NN. It makes **8 columns**, one for every level. An **unseen level**, in any
#   of the three columns, doesn't crash it and comes out unlike every known level.
# - Both **fill a gap** in any of the three columns. A gap is not a level of its own here.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q3"]
# BEGIN SOLUTION NO PROMPT
def fitted_encoder(one_hot):
    steps = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot)
    return make_column_transformer((steps, ["Pclass", "Sex", "Embarked"])).fit(X_train)


# END SOLUTION
linear_encoder = fitted_encoder(OneHotEncoder(drop="first"))  # SOLUTION
distance_encoder = fitted_encoder(OneHotEncoder(handle_unknown="ignore"))  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check the rank, that a gap in any column becomes a known level, and that nothing is learned from test rows.
""" # END TEST CONFIG
def test_q3_quick(env):
    """The encoders give 5 and 8 columns, and take gaps and unseen levels"""
    three = ["Pclass", "Sex", "Embarked"]
    advice = "Count the levels of each category, and mind the gaps in Embarked."
    report(
        check_recipe(env, "linear_encoder", gaps=three),
        check_width(env, "linear_encoder", [5], advice),
        check_recipe(env, "distance_encoder", gaps=three, unseen=three),
        check_width(env, "distance_encoder", [8], advice),
        check_one_level_each(env, "distance_encoder"),
    )


test_q3_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q3_rank(env):
    """The linear model's columns have full rank"""
    encoder = titanic.answer(env, "linear_encoder")
    checks.full_rank(encoder)
    checks.uses_every_column(encoder, ["Pclass", *CATEGORIES])
    checks.has_columns(encoder, 5)


test_q3_rank(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q3_levels(env):
    """The distance keeps every level, and tells an unseen one apart"""
    encoder = titanic.answer(env, "distance_encoder")
    checks.keeps_every_level(encoder, ["Pclass", *CATEGORIES])
    checks.has_columns(encoder, 8)


test_q3_levels(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q3_gaps(env):
    """Gaps are filled"""
    for encoder in titanic.answers(env, "linear_encoder", "distance_encoder"):
        checks.fills_gaps_with_levels(encoder, ["Pclass", *CATEGORIES])


test_q3_gaps(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q3_leakage(env):
    """The encoders learn from all the training rows, and no others"""
    encoders = titanic.answers(env, "linear_encoder", "distance_encoder")
    for encoder in encoders:
        checks.no_leakage(encoder)
    for encoder in encoders:
        checks.fitted_on_training_rows(encoder)


test_q3_leakage(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ## 4. Many levels (15 minutes)
#
# > **Predict before you run.** How many columns would one-hot encoding make of `Ticket`? How many
# > passengers would a typical one of those columns describe?

# %% tags=["illustration"]
for heading in ["Name", "Ticket", "Cabin"]:
    tally = passengers[heading].value_counts()
    print(f"{heading}: {len(tally)} levels, {(tally == 1).sum()} of them with a single passenger")
passengers[["Name", "Ticket", "Cabin"]].head(4)

# %% [raw]
# # BEGIN QUESTION
# name: q4
# points: 2

# %% [markdown]
# From one passenger, a model can only memorize. Two remedies go together: **extract** the part that
# many rows share, and **group** the levels that are still rare. `OneHotEncoder` can do the grouping: read
# about `min_frequency` and `handle_unknown` in its help.
#
# **Your task.**
#
# - `title_of(name)` takes one name, and returns the text between the comma and the first full stop after
#   it, without spaces around it. A title may have several words. `"Braund, Mr. Owen Harris"` gives `"Mr"`.
# - `deck_of(cabin)` takes one cabin, and returns its first letter: `"C85"` gives `"C"`. For a gap
#   (`np.nan`) it returns `"unknown"`.
# - `title_encoder` is a transformer that follows the three rules, and encodes the title in `Name`. Each
#   title with **10 or more** rows in `fit` gets its own code. All rarer titles **share one code**, and a title
#   that it has **never seen** gets that code too. Names have no gaps.
#
# To apply a function to each cell of a table inside a pipeline, use
# `FunctionTransformer(lambda table: table.map(function))`.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q4"]
def title_of(name):
    # BEGIN SOLUTION
    return name.split(",", 1)[1].split(".")[0].strip()
    # END SOLUTION


def deck_of(cabin):
    # BEGIN SOLUTION
    return "unknown" if pd.isna(cabin) else cabin[0]
    # END SOLUTION


# BEGIN SOLUTION NO PROMPT
title_steps = make_pipeline(
    FunctionTransformer(lambda table: table.map(title_of)),
    OneHotEncoder(min_frequency=10, handle_unknown="infrequent_if_exist"),
)
# END SOLUTION
title_encoder = make_column_transformer((title_steps, ["Name"])).fit(X_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
""" # END TEST CONFIG
def test_q4_examples(env):
    """The examples come out right"""
    examples = [
        ("title_of", "Braund, Mr. Owen Harris", "Mr"),
        ("title_of", "Rothes, the Countess. of (Lucy)", "the Countess"),
        ("deck_of", "C85", "C"),
        ("deck_of", np.nan, "unknown"),
    ]
    report(*(check_returns(env, name, [given], wanted, repr(given)) for name, given, wanted in examples))


test_q4_examples(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other names and cabins, that the common titles are counted in fit, and that nothing is learned from test rows.
""" # END TEST CONFIG
def test_q4_encoder(env):
    """title_encoder gives five codes, and an unseen title joins the rare ones"""
    report(check_recipe(env, "title_encoder"), check_titles(env, "title_encoder"))


test_q4_encoder(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q4_title(env):
    """Titles are found in other names"""
    titles = {
        "Doe, Prof. Jane": "Prof",
        "van der Doe, Mrs. John F. (Jane)": "Mrs",
        "Doe, the Baroness. of (Jane Roe)": "the Baroness",
        "Doe-Roe, Master. John Jr.": "Master",
    }
    for name, title in titles.items():
        hint = "Take all the text between the comma and the first full stop after it, and strip it."
        checks.matches(titanic.answer(env, "title_of").called(name), title, hint=hint)


test_q4_title(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q4_deck(env):
    """Decks are found in other cabins"""
    for cabin, deck in [("G12", "G"), ("B7 B9", "B"), ("F E46", "F"), ("T", "T"), (np.nan, "unknown")]:
        hint = "Take the first letter. Test for a gap with `pd.isna`: NaN equals nothing, not even itself."
        checks.matches(titanic.answer(env, "deck_of").called(cabin), deck, hint=hint)


test_q4_deck(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q4_rare(env):
    """Rare and unseen titles share one code"""
    checks.groups_rare_levels(
        titanic.answer(env, "title_encoder"),
        "Name",
        10,
        level=lambda name: name.partition(",")[2].partition(".")[0].strip(),
    )


test_q4_rare(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q4_leakage(env):
    """The encoder learns from all the training rows, and no others"""
    checks.no_leakage(titanic.answer(env, "title_encoder"))
    checks.fitted_on_training_rows(titanic.answer(env, "title_encoder"))


test_q4_leakage(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# Here is what your two functions find. Over all 891 rows, a limit of 10 keeps 4 titles and merges 13.

# %% tags=["illustration"]
extracted = {"title": passengers["Name"].map(title_of), "deck": passengers["Cabin"].map(deck_of)}
if all(parts.notna().all() for parts in extracted.values()):
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.2), width_ratios=[2, 1], layout="constrained")
    for axis, (part, parts) in zip(axes, extracted.items(), strict=True):
        tally = parts.value_counts().head(20)
        axis.bar(tally.index, tally, color=np.where(tally >= 10, "tab:blue", "lightgray"), log=True)
        axis.axhline(10, color="black", linestyle=":")
        axis.set(title=f"{part}: {(tally >= 10).sum()} kept, {(tally < 10).sum()} rare", ylim=(0.5, None))
        axis.tick_params(axis="x", rotation=90)
    axes[0].set_ylabel("passengers (log scale)")
    plt.show()
else:
    print("The plot appears once title_of and deck_of work.")

# %% [markdown]
# A ticket is mostly a serial number. Two encodings cope with any number of levels, and neither needs
# the target:
#
# - **Frequency encoding** replaces a level by how often it occurs: here, the size of the party that shares
#   the ticket. The counts are learned, so for a model they come from the training rows.
# - **Hashing** sends each level to one of a fixed number of columns, by a formula on its text. It learns
#   nothing and takes unseen levels, but unrelated levels land in the same column.

# %% tags=["illustration"]
all_tickets = passengers["Ticket"]
party_size = all_tickets.map(all_tickets.value_counts())
hasher = FeatureHasher(n_features=32, input_type="string", alternate_sign=False)
hashed = hasher.transform([[one_ticket] for one_ticket in all_tickets]).toarray()
print(f"Hashing puts {all_tickets.nunique()} tickets into {hashed.shape[1]} columns.")
print("Survival by the frequency of the ticket:")
passengers["Survived"].groupby(party_size.rename("party size")).mean().round(2).to_frame().T

# %% [markdown]
# ## 5. Target encoding leaks (15 minutes)
#
# **Target encoding** replaces a level by the mean label of its rows: one column, however many levels.
# We try it where there is nothing to learn. Each of 2,000 rows gets one of 800 tickets at random, and a
# label from a coin flip. We learn the means from the training rows only, as we should.
#
# > **Predict before you run.** What accuracy will a model reach on its training rows? And on the test rows?

# %% tags=["illustration"]
chance = np.random.RandomState(0)
lottery = pd.DataFrame({"Ticket": chance.randint(800, size=2000).astype(str)})
flips = pd.Series(chance.randint(2, size=2000))
learn, hold = lottery[:1500], lottery[1500:]
learn_flips, hold_flips = flips[:1500], flips[1500:]

ticket_means = learn_flips.groupby(learn["Ticket"]).mean()
hold_codes = hold["Ticket"].map(ticket_means).fillna(learn_flips.mean())


def try_encoding(caption, learn_codes):
    """Train on these numbers, plot them by label, and return both accuracies."""
    sides = {"training": (learn_codes, learn_flips), "test": (hold_codes, hold_flips)}
    guesser = LogisticRegression().fit(np.reshape(np.asarray(learn_codes), (-1, 1)), learn_flips)
    axes = plt.figure(figsize=(8, 2.6), layout="constrained").subplots(1, 2)
    scores = {}
    for axis, (side, (encoded, outcomes)) in zip(axes, sides.items(), strict=True):
        encoded = np.ravel(encoded)
        scores[side] = guesser.score(encoded.reshape(-1, 1), outcomes)
        axis.hist([encoded[outcomes == 0], encoded[outcomes == 1]], 7, label=["label 0", "label 1"])
        axis.set(title=f"{side} rows: accuracy {scores[side]:.3f}", xlabel=caption)
    axes[0].set_ylabel("rows")
    axes[0].legend(fontsize="small")
    plt.show()
    return scores


naive_scores = try_encoding("the ticket's mean label", learn["Ticket"].map(ticket_means))

# %% [raw]
# # BEGIN QUESTION
# name: q5
# points: 2

# %% [markdown]
# No test row was used, and still something leaked. A ticket has only about two training rows, so each row's
# **own label** is a large part of its mean. For a ticket with one row, the mean *is* the label. The model
# learns to trust this column, and would neglect the honest ones.
#
# The cure is **cross-fitting**: cut the training rows into folds, and encode each fold with means from
# the other folds only. New rows can still use the means of all training rows.
#
# **Your task.** Write `encode_tickets(rows, labels)`. `rows` is a table with a `Ticket` column, and `labels`
# a Series of 0 and 1 with the same index. It returns **one finite number for each row**, in the rows' order:
# the numbers to train a model on.
#
# - A row's number **follows the labels** of other rows with the same ticket.
# - A row's **own label** has no part in it.
# - Where no other row helps, use the **overall mean** of `labels`. One row's share in that is too small to matter.
#
# Write it yourself, with `KFold` for example, or use `TargetEncoder`. If you do that, read in its help how
# `fit_transform` differs from `fit` followed by `transform`.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q5"]
def encode_tickets(rows, labels):
    # BEGIN SOLUTION
    tickets, numbers = rows["Ticket"], np.empty(len(rows))
    for others, fold in KFold(5, shuffle=True, random_state=0).split(rows):
        known = labels.iloc[others]
        means = known.groupby(tickets.iloc[others]).mean()
        numbers[fold] = tickets.iloc[fold].map(means).fillna(known.mean())
    return numbers
    # END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check on other rows and labels that the numbers follow the ticket, and never a label of the row itself.
""" # END TEST CONFIG
def test_q5_quick(env):
    """Each row gets a number, and one with a ticket of its own gets the overall mean"""
    report(check_lone_tickets(env, "encode_tickets"))


test_q5_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q5_target(env):
    """The numbers follow the labels of the ticket, or else their overall mean"""
    checks.encodes_target(titanic.answer(env, "encode_tickets"), "Ticket")
    checks.falls_back_to_mean(titanic.answer(env, "encode_tickets"), "Ticket")


test_q5_target(globals())

# %%
""" # BEGIN TEST CONFIG
points: 1.5
hidden: true
""" # END TEST CONFIG
def test_q5_own_label(env):
    """No row's own label is in its number"""
    checks.encodes_target(titanic.answer(env, "encode_tickets"), "Ticket")
    checks.no_own_label(titanic.answer(env, "encode_tickets"), "Ticket")


test_q5_own_label(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# Now the coin flips again, with your function. An honest encoding scores about 0.5 on both sides.

# %% tags=["illustration"]
honest_codes = encode_tickets(learn.copy(), learn_flips.copy())
if honest_codes is None:
    print("The plot appears once encode_tickets works.")
else:
    honest_scores = try_encoding("your encoding", honest_codes)

# %% [markdown]
# ### Shrink the rare levels
#
# Cross-fitting stops the leak, but a mean of two labels is still mostly noise. **Smoothing** shrinks it
# towards the overall mean, as if every level had m more rows with that mean:
#
# $$\text{code} = \frac{n \cdot \text{level's mean} + m \cdot \text{overall mean}}{n + m}$$
#
# A level with many rows (n) keeps its own mean, and a rare one says little. `TargetEncoder` calls m `smooth`.
#
# > **Predict before you run.** Only one Countess was aboard, and she survived. With m = 10, what does her
# > title get? And "Mr", with hundreds of rows?

# %% tags=["illustration"]
by_title = y.groupby(X["Name"].str.extract(r", ([^.]+)", expand=False)).agg(["size", "mean"])
by_title["smoothed"] = (by_title["size"] * by_title["mean"] + 10 * y.mean()) / (by_title["size"] + 10)
print(f"overall mean: {y.mean():.2f}")
by_title.loc[["Mr", "Mrs", "Rev", "the Countess"]].round(2)

# %% [markdown]
# Her 1.00 becomes 0.44, while "Mr" hardly moves. But her own label still lifts her above the overall mean,
# and a model can find that. So smoothing cures the noise and not the leak: use it with cross-fitting.

# %% [markdown]
# ## 6. `KNNImputer` by hand (10 minutes)
#
# A passenger paid 8.46, and their age is missing. We know four others:
#
# | Age | 26 | 22 | 35 | 38 |
# |---|---|---|---|---|
# | Fare | 7.93 | 7.25 | 53.10 | 71.28 |
#
# `KNNImputer` finds the k rows that are nearest in the columns that are known, and averages their ages.
#
# > **Predict before you run.** Work it out on paper. What age does k = 2 give? What would the mean give?

# %% [raw]
# # BEGIN QUESTION
# name: q6
# points: 1

# %% [markdown]
# **Your task.** Write `nearest_age(fare, fares, ages, k)`. `fares` and `ages` are NumPy arrays of the same
# length, in no particular order and without gaps. It returns the mean age of the `k` passengers whose fares
# are nearest to `fare`, not rounded. We won't test ties. `np.argsort` will help.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q6"]
def nearest_age(fare, fares, ages, k):
    # BEGIN SOLUTION
    nearest = np.argsort(np.abs(fares - fare))[:k]
    return ages[nearest].mean()
    # END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other passengers, and other k.
""" # END TEST CONFIG
def test_q6_quick(env):
    """The example comes out right"""
    fares, ages = np.array([7.93, 7.25, 53.10, 71.28]), np.array([26.0, 22.0, 35.0, 38.0])
    report(
        check_returns(env, "nearest_age", [8.46, fares.copy(), ages.copy(), 2], 24, "a fare of 8.46 and k = 2"),
        check_returns(env, "nearest_age", [55.0, fares, ages, 1], 35, "a fare of 55 and k = 1"),
    )


test_q6_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
""" # END TEST CONFIG
def test_q6_other_passengers(env):
    """The age is right for other passengers, and other k"""
    random = np.random.RandomState(6)
    fares, ages = random.uniform(5, 100, 30).round(2), random.uniform(1, 70, 30).round()
    for fare, k in [(41.5, 3), (88.0, 1), (17.0, 7)]:
        nearest = np.argsort(abs(fares - fare))[:k]
        checks.matches(
            titanic.answer(env, "nearest_age").called(fare, fares, ages, k),
            ages[nearest].mean(),
            hint="A fare can be near from above or from below. Take the mean of exactly `k` ages.",
        )


test_q6_other_passengers(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% tags=["illustration"]
five = np.array([[26, 7.93], [22, 7.25], [35, 53.10], [38, 71.28], [np.nan, 8.46]])
print("yours:     ", nearest_age(8.46, five[:4, 1].copy(), five[:4, 0].copy(), 2))
print("KNNImputer:", np.asarray(KNNImputer(n_neighbors=2).fit_transform(five))[-1, 0])
print("the mean:  ", np.asarray(SimpleImputer().fit_transform(five))[-1, 0])

# %% [markdown]
# ### Check what imputers invent
#
# An imputed value looks like any other, so look at them before a model does. We fill the 177 missing ages
# in three ways. `IterativeImputer` predicts them by a regression on class and family size.
#
# A regression needs complete inputs, so with gaps in several columns it works **in rounds**:
#
# 1. Fill every gap with its column's mean, as a first guess.
# 2. Take the columns in turn. Predict each one's gaps from all the others, with their latest guesses.
# 3. Repeat step 2 until the guesses settle, or `max_iter` rounds are done.
#
# This is the idea of **MICE**, multiple imputation by chained equations. (MICE also adds random noise and
# makes several filled tables, to show how unsure the guesses are.) Here only `Age` has gaps, so one round
# settles it.
#
# > **Predict before you run.** Which imputer shrinks the spread of `Age` most? Can any of them invent an
# > age that no person could have?

# %% tags=["illustration"]
family = passengers[["Age", "Pclass", "SibSp", "Parch"]]
ageless = family["Age"].isna().to_numpy()
imputers = {"mean": SimpleImputer(), "k-NN": KNNImputer(), "iterative": IterativeImputer(random_state=0)}
filled = {method: np.asarray(filler.fit_transform(family))[:, 0] for method, filler in imputers.items()}

print(f"{'observed':>9}: deviation {family['Age'].std():.2f}")
figure, axes = plt.subplots(1, 3, figsize=(9, 2.6), sharey=True, layout="constrained")
bins = np.arange(-12, 84, 4)
for axis, (method, all_ages) in zip(axes, filled.items(), strict=True):
    print(f"{method:>9}: deviation {all_ages.std(ddof=1):.2f}, {(all_ages < 0).sum()} negative ages")
    axis.hist(all_ages[~ageless], bins, histtype="stepfilled", color="lightgray", label="observed")
    axis.hist(all_ages[ageless], bins, histtype="step", linewidth=2, label="invented")
    axis.axvline(0, color="black", linestyle=":")
    axis.set(title=method, xlabel="Age")
axes[0].set_ylabel("passengers")
axes[0].legend(loc="upper right")
plt.show()

# %% [markdown]
# Every imputer shrinks the spread, and the mean does so most. k-NN only averages real ages, so it stays in
# their range. (Many passengers tie for nearest here, so its figure may differ on your machine.) The
# regression doesn't know that ages stop at zero, and invents 7 negative ones. Its `min_value` sets a floor.
#
# ## 7. The map (15 minutes)
#
# For each numeric column the order is always the same: **missing, then shape, then scale**. Which of those
# steps you need depends on the model.
#
# | | Distance (k-NN, k-means, SVM) | Linear or neural | Trees and forests |
# |---|---|---|---|
# | It works by | adding up differences | weighted sums, found by gradients | asking "is x larger than t?" |
# | Gaps | fill | fill | leave: it learns where they go |
# | A long tail | reshape | reshape | leave: only the order counts |
# | Units | scale | scale | leave |
# | Categories | one-hot, every level | one-hot; drop a level if there is no penalty | one column of codes |
#
# A support vector machine (SVM) compares rows by distances or dot products, so it belongs in the first
# column. So does PCA, although it predicts nothing: it looks for the directions of largest variance, and
# on unscaled columns it finds the one with the largest numbers.
#
# A gap in a category may be filled, as in part 3, or become a level of its own. Both are fine here.

# %% [raw]
# # BEGIN QUESTION
# name: q7
# points: 4

# %% [markdown]
# **Your task.** Build and fit three transformers. Each follows the three rules,
# uses the numbers `Age`, `SibSp`, `Parch` and `Fare` and the categories `Sex` and `Embarked`, and doesn't
# crash on an **unseen level**. You don't need the other columns.
#
# - `distance_recipe` and `linear_recipe` let **no NaN** through, whichever column has a gap. They **scale** all
#   four numbers, and **one-hot** encode the categories. They **reshape** `Fare` to a skewness between −1.5 and
#   1.5, and no scaler comes before that.
# - `distance_recipe` keeps **every level**, and an unseen level looks like no known one.
# - `linear_recipe` is for a model without a penalty, so its columns have **full rank** beside an intercept.
# - `tree_recipe` does no more than a tree needs. The numbers pass through **unchanged, with their NaN**, and
#   each category becomes **one column** of codes. See `OrdinalEncoder`, and `"passthrough"` in the help of
#   `ColumnTransformer`.
#
# A pipeline fits the very objects that you put in it, so give each recipe its own.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q7"]
# BEGIN SOLUTION NO PROMPT
def full_recipe(drop):
    one_hot = OneHotEncoder(drop=drop, handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["Age", "SibSp", "Parch"]),
        # PowerTransformer reshapes, and then scales.
        (make_pipeline(SimpleImputer(strategy="median"), PowerTransformer()), ["Fare"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot), ["Sex", "Embarked"]),
    )


bare_recipe = make_column_transformer(
    ("passthrough", ["Age", "SibSp", "Parch", "Fare"]),
    (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), ["Sex", "Embarked"]),
)
# END SOLUTION
distance_recipe = full_recipe(drop=None).fit(X_train)  # SOLUTION
linear_recipe = full_recipe(drop="first").fit(X_train)  # SOLUTION
tree_recipe = bare_recipe.fit(X_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check the order of the steps for Fare, that all four numbers are scaled, how each recipe encodes its levels, and that nothing is learned from test rows.
""" # END TEST CONFIG
def test_q7_quick(env):
    """Each recipe takes new rows, and treats the numbers as its model needs"""
    two, each = ["Sex", "Embarked"], []
    for name in ["distance_recipe", "linear_recipe"]:
        each += [
            check_recipe(env, name, gaps=["Age", "SibSp", "Parch", "Fare", *two], unseen=two),
            check_skew(env, name, "Fare", 1.5),
            check_scaled(env, name, ["Age", "Fare"]),
        ]
    report(
        *each,
        check_rank(env, "linear_recipe"),
        check_fitted(env, "tree_recipe"),
        check_numbers(env, "tree_recipe", finite=False),
        check_bare(env, "tree_recipe"),
    )


test_q7_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q7_distance(env):
    """The first recipe suits a distance"""
    recipe = titanic.answer(env, "distance_recipe")
    checks.suits_family(recipe, "distance", numbers=NUMBERS, categories=CATEGORIES)


test_q7_distance(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q7_linear(env):
    """The second recipe suits a linear model"""
    recipe = titanic.answer(env, "linear_recipe")
    checks.suits_family(recipe, "linear", numbers=NUMBERS, categories=CATEGORIES)


test_q7_linear(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q7_rank(env):
    """The linear model's columns have full rank"""
    checks.full_rank(titanic.answer(env, "linear_recipe"))


test_q7_rank(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q7_tree(env):
    """The third recipe does no more than a tree needs"""
    recipe = titanic.answer(env, "tree_recipe")
    checks.suits_family(recipe, "tree", numbers=NUMBERS, categories=CATEGORIES)


test_q7_tree(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q7_shape(env):
    """Fare is reshaped, and only then scaled"""
    for recipe in titanic.answers(env, "distance_recipe", "linear_recipe"):
        checks.reshapes_before_scaling(recipe, "Fare")
        checks.skew_below(recipe, "Fare", 1.5)


test_q7_shape(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q7_leakage(env):
    """The recipes learn from all the training rows, and no others"""
    recipes = titanic.answers(env, "distance_recipe", "linear_recipe", "tree_recipe")
    for recipe in recipes:
        checks.no_leakage(recipe)
    for recipe in recipes:
        checks.fitted_on_training_rows(recipe)


test_q7_leakage(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# Finally we try each of your recipes with each kind of model, and measure accuracy on the test rows.
#
# > **Predict before you run.** Which model hardly cares what it is given? Which pairs won't run at all?

# %% tags=["illustration"]
recipes = {"distance_recipe": distance_recipe, "linear_recipe": linear_recipe, "tree_recipe": tree_recipe}
models = {
    "k-NN": KNeighborsClassifier(),
    "logistic": LogisticRegression(C=1e6),  # next to no penalty
    "tree": DecisionTreeClassifier(max_depth=4, random_state=0),
}
accuracies = pd.DataFrame("not built yet", index=list(recipes), columns=list(models))
for recipe_name, candidate in recipes.items():
    for model_name, model in models.items() if candidate is not ... else []:
        try:
            model.fit(candidate.transform(X_train.copy()), y_train)
            accuracies.loc[recipe_name, model_name] = f"{model.score(candidate.transform(X_test.copy()), y_test):.3f}"
        except ValueError as error:
            accuracies.loc[recipe_name, model_name] = "refuses NaN" if "NaN" in str(error) else "fails"
accuracies

# %% [markdown]
# There are only 179 test rows, so read nothing into a difference of 0.01 or 0.02. The tree does about as
# well on the bare columns as on the prepared ones. The other two can't even start on them.
#
# ## A written answer (5 minutes)

# %% [raw]
# # BEGIN QUESTION
# name: written
# manual: true
# points: 2

# %% [markdown]
# A colleague replaces each of 40,000 postcodes by its mean label, using the training rows only, and then
# standardizes every column. Their random forest scores 0.97 on the training rows and 0.61 on the test
# rows. Which of the two steps is to blame, and why? What does the other step do for the forest? Say what
# you would change. Write three to five sentences; a TA marks them.

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# The target encoding is to blame. Most postcodes have few rows, so a row's own label makes up much of its
# mean; the forest splits on that column and neglects the others, while a test row's number holds no such
# information. Keeping the test rows out doesn't help, since the leak is from the labels into the training
# features. Standardizing neither helps nor harms, because a tree only uses the order of the values. I would
# cross-fit the encoding, or group the postcodes into larger areas, and leave the scaler out.
#
# *Marking: 1 point for the row's own label and a cure, 1 point for why scaling does nothing for trees.*

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION

# %% [markdown]
# ## Hand in
#
# 1. Restart the kernel and run all cells from the top. The seven `grader.check` cells should pass.
# 2. Save the notebook. On Colab, choose *File > Download > Download .ipynb*.
# 3. Upload that one `.ipynb` file where your course asks for it. You don't need a PDF, and we have the data.
# 4. If you worked in a pair, add your partner. On Gradescope, one of you uploads, and then adds the other
#    under *Group Members* on the submission's page. Elsewhere, join the same group before you upload.
#
# *Data: Kaggle's Titanic training set, from the R package titanic (CC0).*
