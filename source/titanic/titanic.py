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
# Replace each `...` with your code. The `grader.check` cell after an answer gives quick help.
# **Hidden tests** run after you hand in. They feed rows to your objects and look at what comes out,
# so any correct way of writing an answer earns full marks. They ask only for what this notebook
# lists.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.experimental import enable_iterative_imputer  # unlocks IterativeImputer
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.model_selection import train_test_split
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

# %% [markdown]
# ## Four rules for every answer
#
# The hidden tests hold **each object in steps 7, 8 and 9** to these rules.
#
# 1. **Learn from the training rows only.** No median, scale, list of categories or choice of settings
#    may depend on a test row. Looking at all rows is fine; learning from them is *leakage*. A row must
#    also come out the same whichever other rows are transformed with it.
# 2. **No `NaN`, infinity or text reaches the model.** Tomorrow's passenger may have a gap in *any* of
#    the seven columns, also in one that is complete today.
# 3. **An unseen category doesn't crash**, be it in `Pclass`, `Sex` or `Embarked`.
# 4. **Where you reshape `Fare`, no scaler comes before that.** Simulation 1 shows why.
#
# Each object takes **raw rows**, like those of `X_train`, and can be fitted again on other rows. Keep
# the names `X_train`, `X_test`, `y_train` and `y_test` for the split.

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

# %% [raw]
# # BEGIN QUESTION
# name: q7
# points: 3

# %% [markdown]
# ## Step 7: one object (5 minutes)
#
# The recap left learned numbers scattered over several objects. Forget one on the test rows, or fit it
# again there, and nothing warns you. Two tools keep them together:
#
# - `make_pipeline(first, second, ...)` runs steps one after another. To use a function as a step, wrap
#   it: `FunctionTransformer(function)`.
# - `ColumnTransformer([("a name", steps, ["column", ...]), ...])` sends each group of columns through
#   its own steps, and puts the results side by side.
#
# **Your task.** Build `preprocess` and fit it. Use it to make `X_train_ready` from `X_train` and
# `X_test_ready` from `X_test`. Besides the four rules:
#
# - The result has **12 numeric columns**, and all seven inputs contribute: one column each for `Age`,
#   `SibSp`, `Parch` and `Fare`, and one for each category of `Pclass` (3), `Sex` (2) and
#   `Embarked` (3).
# - `Fare` is reshaped, so that its skewness lies **between −1.5 and 1.5**.
# - `Age`, `SibSp`, `Parch` and `Fare` are each **scaled**, so that they end on a common scale.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q7"]
# BEGIN SOLUTION NO PROMPT
number_steps = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
fare_steps = make_pipeline(
    SimpleImputer(strategy="median"), FunctionTransformer(np.log1p), StandardScaler()
)
category_steps = make_pipeline(
    SimpleImputer(strategy="most_frequent"),
    OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
preprocess = ColumnTransformer(
    [
        ("numbers", number_steps, ["Age", "SibSp", "Parch"]),
        ("fare", fare_steps, ["Fare"]),
        ("categories", category_steps, ["Pclass", "Sex", "Embarked"]),
    ]
)
# END SOLUTION
""" # BEGIN PROMPT
preprocess = ...
"""  # END PROMPT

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
""" # END TEST CONFIG
def test_q7_defined(env):
    """Every name is defined"""
    for name in ["preprocess", "X_train_ready", "X_test_ready"]:
        done = env.get(name, ...) is not ...
        assert done, f"Define {name} in the cell above, and run that cell again."


test_q7_defined(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.
""" # END TEST CONFIG
def test_q7_tables(env):
    """Both tables have 12 columns, with no text and no NaN"""
    import numpy as np

    for name, source in [("X_train_ready", "X_train"), ("X_test_ready", "X_test")]:
        table = env.get(name, ...)
        assert table is not ..., f"There is nothing to look at until you define {name}."
        table = np.asarray(table.toarray() if hasattr(table, "toarray") else table)
        wanted = (len(env[source]), 12)
        assert table.ndim == 2, f"{name} should be the table that preprocess makes from {source}."
        text = [value for value in table.ravel() if isinstance(value, str)]
        assert not text, f"{name} still holds text, such as {text[0]}. Encode the categories."
        assert table.shape == wanted, (
            f"{name} has shape {table.shape}, not {wanted}. Count the columns of each group."
        )
        gaps = (~np.isfinite(table.astype(float))).sum()
        assert gaps == 0, f"{name} has {gaps} NaN or infinite values. Which step lets them in?"


test_q7_tables(globals())

# %%
""" # BEGIN TEST CONFIG
points: 1
hidden: true
""" # END TEST CONFIG
def test_q7_leakage(env):
    """Both tables come from a preprocess that learned from training rows only"""
    preprocess = titanic.answer(env, "preprocess")
    checks.no_leakage(preprocess)
    checks.is_training_output(titanic.answer(env, "X_train_ready"), preprocess)
    checks.is_test_output(titanic.answer(env, "X_test_ready"), preprocess)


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
    checks.has_columns(titanic.answer(env, "preprocess"), 12)
    checks.uses_every_column(titanic.answer(env, "preprocess"))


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

# %% [raw]
# # BEGIN QUESTION
# name: q8
# points: 3

# %% [markdown]
# ## Step 8: a black-box model (10 minutes, with simulation 1)
#
# You need one fact about `KNeighborsClassifier` (k-NN): it finds the k training passengers **nearest** to
# a new one, and lets them vote. Put it last in a pipeline, and `fit`, `predict` and `score` take raw rows.
#
# > **Predict before you run.** Saying "nobody survived" is right for about 6 passengers in 10. Unscaled,
# > two passengers can differ by 500 in `Fare` but by only 1 in a `Sex` column. How accurate will k-NN be
# > without scaling, and how accurate with it? Agree on two numbers with your partner.
#
# **Your task.** Fit two pipelines that end in k-NN (its default, k = 5, is fine), and measure them.
# Besides the four rules:
#
# - `knn_unscaled` fills gaps and encodes, but **doesn't scale** `Age` or `Fare`.
# - `knn_scaled` also **scales** `Age`, `SibSp`, `Parch` and `Fare`. Reshaping `Fare` is up to you. It must
#   reach an accuracy of **0.75** when we fit it again in cross-validation, and be fitted on all of `X_train`.
# - `accuracy_baseline` is the accuracy of "nobody survived". `accuracy_unscaled` and `accuracy_scaled`
#   are those of your two models. Measure all three **on the test rows**, as fractions between 0 and 1, to
#   three decimals or more.
#
# A pipeline fits the very objects that you put in it. To reuse a recipe without refitting the original,
# copy it with `sklearn.base.clone`.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q8"]
# BEGIN SOLUTION NO PROMPT
def knn_after(number_steps, fare_steps):
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), *number_steps), ["Age", "SibSp", "Parch"]),
        (make_pipeline(SimpleImputer(strategy="median"), *fare_steps), ["Fare"]),
        (
            make_pipeline(SimpleImputer(strategy="most_frequent"), encode),
            ["Pclass", "Sex", "Embarked"],
        ),
    )
    return make_pipeline(columns, KNeighborsClassifier()).fit(X_train, y_train)


log_then_scale = [FunctionTransformer(np.log1p), StandardScaler()]
# END SOLUTION
knn_unscaled = knn_after([], [])  # SOLUTION
knn_scaled = knn_after([StandardScaler()], log_then_scale)  # SOLUTION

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
""" # END TEST CONFIG
def test_q8_models(env):
    """Both models are defined, fitted, and take raw rows"""
    for name in ["knn_unscaled", "knn_scaled"]:
        model = env.get(name, ...)
        assert model is not ..., f"Define {name} in the cell above, and run that cell again."
        assert hasattr(model, "predict"), f"{name} should be a pipeline that ends in a model."
        try:
            model.predict(env["X_test"].copy())
        except Exception as error:
            advice = "Is it fitted, with all its preprocessing inside?"
            raise AssertionError(f"{name}.predict(X_test) failed. {advice} {error}") from None


test_q8_models(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.
""" # END TEST CONFIG
def test_q8_accuracies(env):
    """The three accuracies are fractions"""
    import numbers

    for name in ["accuracy_baseline", "accuracy_unscaled", "accuracy_scaled"]:
        value = env.get(name, ...)
        assert value is not ..., f"Define {name} in the cell above, and run that cell again."
        fraction = isinstance(value, numbers.Real) and 0 <= value <= 1
        assert fraction, f"{name} should be one number between 0 and 1, not {value!r}."


test_q8_accuracies(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q8_leakage(env):
    """Nothing is learned from test rows"""
    for model in titanic.answers(env, "knn_unscaled", "knn_scaled"):
        checks.no_leakage(model)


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
    checks.on_common_scale(titanic.answer(env, "knn_scaled"), NUMBERS)
    checks.left_unscaled(titanic.answer(env, "knn_unscaled"), ["Age", "Fare"])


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
    """The scaled model is accurate enough"""
    checks.score_at_least(titanic.answer(env, "knn_scaled"), LOWEST_ACCURACY)


test_q8_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# How close was your prediction? Without scaling, "nearest" mostly means "paid about the same", and the
# column that says most about survival, `Sex`, hardly counts.
#
# ### Simulation 1: shape before scale
#
# Reshaping and scaling are both one line. Does their order matter?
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
# Scaling first and taking `log` fails loudly: three fares in four are lost. With `log1p` it fails
# **silently**. There is no `NaN` and no error, but much of the tail is still there, and the column has lost
# the mean of 0 and deviation of 1 that the scaler gave it.
#
# This lesson is graded, as rule 4. Check the order in your steps 7 and 8 before you go on.
#
# ## Step 9: smarter imputers (10 minutes, with simulation 2)
#
# The median gives the same age to a first-class widow and to a child with five siblings. Two imputers use
# the **other columns that you hand them**:
#
# - `KNNImputer` averages the ages of the most similar passengers. Like k-NN, it measures distances.
# - `IterativeImputer` fits a regression that predicts `Age` from the other columns.
#
# ### Simulation 2: what do imputers invent?
#
# > **Predict before you run.** Which imputer shrinks the spread of `Age` most? Can any of them invent an
# > age that no person could have?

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

# %% [raw]
# # BEGIN QUESTION
# name: q9
# points: 3

# %% [markdown]
# The median piles every gap on one spot. The others keep more of the spread, but a straight line doesn't
# know that ages stop at zero: it gives the members of one very large family negative ages.
#
# **Your task.** Fit two pipelines that end in k-NN: `model_knn_imputer` fills `Age` with a `KNNImputer`,
# and `model_iterative` with an `IterativeImputer`. Besides the four rules:
#
# - In both, an imputed age **depends on other columns**. An imputer can only use the columns in its own
#   group, and finds nothing to do if an earlier step has filled the gaps.
# - The k-NN imputer measures distance on **comparable scales**: no column, such as `Fare` in pounds, may
#   drown the others. (Scalers let `NaN` pass through.)
# - **No imputed age is negative.** Read `help(IterativeImputer)` for a way to set a floor.
# - Both models reach an accuracy of **0.75** when we fit them again in cross-validation, and are fitted on
#   all of `X_train`.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q9"]
# BEGIN SOLUTION NO PROMPT
def knn_with(*age_steps):
    fare = [SimpleImputer(strategy="median"), FunctionTransformer(np.log1p), StandardScaler()]
    encode = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (make_pipeline(*age_steps), ["Age", "SibSp", "Parch"]),
        (make_pipeline(*fare), ["Fare"]),
        (
            make_pipeline(SimpleImputer(strategy="most_frequent"), encode),
            ["Pclass", "Sex", "Embarked"],
        ),
    )
    return make_pipeline(columns, KNeighborsClassifier()).fit(X_train, y_train)


# The floor is in years, so this imputer comes before its scaler. KNNImputer comes after its own.
never_negative = IterativeImputer(min_value=0, random_state=0)
# END SOLUTION
model_knn_imputer = knn_with(StandardScaler(), KNNImputer())  # SOLUTION
model_iterative = knn_with(never_negative, StandardScaler())  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: These quick checks pass. Hidden tests follow after you hand in, so go through the list above once more.
""" # END TEST CONFIG
def test_q9_models(env):
    """Both models are defined, fitted, and take raw rows"""
    for name in ["model_knn_imputer", "model_iterative"]:
        model = env.get(name, ...)
        assert model is not ..., f"Define {name} in the cell above, and run that cell again."
        assert hasattr(model, "predict"), f"{name} should be a pipeline that ends in a model."
        try:
            model.predict(env["X_test"].copy())
        except Exception as error:
            advice = "Is it fitted, with all its preprocessing inside?"
            raise AssertionError(f"{name}.predict(X_test) failed. {advice} {error}") from None


test_q9_models(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q9_leakage(env):
    """Nothing is learned from test rows"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.no_leakage(model)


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
    """Imputed ages depend on other columns"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.imputes_from_other_columns(model, "Age")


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
    """No imputed age is negative"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.imputes_at_least(model, "Age", 0)


test_q9_possible(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q9_score(env):
    """Both models are accurate enough"""
    for model in titanic.answers(env, "model_knn_imputer", "model_iterative"):
        checks.score_at_least(model, LOWEST_ACCURACY)


test_q9_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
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
#
# *Data: Kaggle's Titanic training set, from the R package titanic (CC0).*
