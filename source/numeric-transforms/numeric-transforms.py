# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [raw]
# # ASSIGNMENT CONFIG
# name: numeric-transforms
# files:
#   - data
# export_cell: false
# tests:
#   ok_format: false

# %% [markdown]
# # Numeric transforms: scale, bin, reshape, expand
#
# **Goal.** A column of numbers looks ready for a model, but its unit, its outliers and its shape all
# change what the model learns. By the end you can:
#
# - say which models need **scaling**, and choose a scaler that survives an outlier,
# - let a linear model follow a curve, with **bins**, **powers** and **products**,
# - keep every learned number (a mean, a bin edge, a λ) away from the rows that judge the model.
#
# The lab takes about **75 minutes**. You should know `make_pipeline` and `ColumnTransformer`.
#
# | Part | Table | Time | Points |
# |---|---|---|---|
# | 1. Why scale, and who needs it | customers | 15 min | 2 |
# | 2. Bins | customers | 10 min | 2 |
# | 3. Three scalers, one outlier | districts | 10 min | 2 |
# | 4. Scalers leak too | districts | 10 min | 2 |
# | 5. Reshape | districts | 10 min | 2 |
# | 6. Polynomials | districts | 10 min | 2 |
# | 7. Ratios with a meaning | districts | 5 min | 2 |
# | A written answer | | 5 min | 2 |
#
# Replace each `...` with your code. The `grader.check` cell after an answer finds the usual mistakes,
# and says what is left for the **hidden tests**, which run after you hand in. All tests feed rows to your
# objects, and other tables to your functions, so any correct way of writing an answer earns full marks.
# They ask only for what this notebook lists.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, PolynomialFeatures
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, RobustScaler, StandardScaler

# %% [markdown] tags=["requirements"]
# ## Two rules for every model and scaler that you hand in
#
# 1. **Learn from the training rows only.** No mean, bin edge, λ or choice of columns may depend on a
#    test row. A row must also come out the same whichever other rows are transformed with it.
# 2. **Do the work inside the object.** It takes **raw rows** with all their columns, is fitted on all the
#    training rows, and learns its numbers in `fit`. We fit copies of it on other rows, and its scales,
#    edges and λ must follow.
#
# The tests find the two splits under the names that they are given here. Neither table has gaps, so you need no imputer.

# %% [markdown]
# ## The customers
#
# Each row is one of 7,032 customers of a telephone company, and `churn` says who left. There are three
# numbers (`tenure`, the months as a customer, and two charges in dollars) and four 0/1 flags.

# %% tags=["load"]
telco = pd.read_csv("data/telco_churn.csv")
customers, churn = telco.drop(columns="churn"), telco["churn"]
customers.head()

# %% tags=["split"]
customers_train, customers_test, churn_train, churn_test = train_test_split(
    customers, churn, test_size=0.2, stratify=churn, random_state=42
)

# %% [markdown]
# We score with **ROC AUC**: the chance that a customer who left is ranked above one who stayed. Guessing
# gives 0.5. To compare recipes, the demonstrations use 5-fold **cross-validation**: fit a fresh copy on
# four fifths of the table, score it on the last fifth, and average over the five ways to do that.

# %%
def churn_auc(model, rows=customers):
    folds = StratifiedKFold(5, shuffle=True, random_state=42)
    return cross_val_score(model, rows, churn, cv=folds, scoring="roc_auc").mean()


three_numbers = ["tenure", "monthly_charges", "total_charges"]

# %% tags=["hidden-setup"]
import numpy as np
import pandas as pd

from pipegrade import checks

telco = checks.Task(
    "data/telco_churn.csv",
    target="churn",
    split=("customers_train", "customers_test", "churn_train", "churn_test"),
)
TAILED = ["MedInc", "AveRooms", "AveBedrms", "Population", "AveOccup"]
housing = checks.Task(
    "data/california_housing.csv",
    target="MedHouseVal",
    features=["MedInc", "HouseAge", "AveRooms", "AveBedrms", "Population", "AveOccup"],
    split=("districts_train", "districts_test", "value_train", "value_test"),
)


def other_districts(count):
    """Made-up rows, so that a function can't pass by knowing the real ones. As in the real table,
    the averages come from whole numbers, and the index is not in order."""
    random = np.random.RandomState(count)
    households = random.randint(50, 1500, count)
    rooms, people = (np.ceil(households * random.lognormal(mean, 0.3, count)) for mean in (1.7, 1))
    bedrooms = np.ceil(rooms * random.uniform(0.15, 0.3, count))
    columns = {
        "MedInc": random.lognormal(1.2, 0.4, count).round(4),
        "HouseAge": random.randint(1, 53, count).astype(float),
        "AveRooms": rooms / households,
        "AveBedrms": bedrooms / households,
        "Population": people,
        "AveOccup": people / households,
    }
    return pd.DataFrame(columns, index=random.permutation(count))


def with_ratios(rows):
    return rows.assign(
        rooms_per_person=rows.AveRooms / rows.AveOccup,
        bedroom_share=rows.AveBedrms / rows.AveRooms,
        households=rows.Population / rows.AveOccup,
    )


def keeps_house_age(model):
    checks.has_derived_column(model, "HouseAge with its shape unchanged", lambda rows: rows.HouseAge)

# %% tags=["public-setup"]
import numpy as np
import pandas as pd

from pipegrade.checks.quick import (
    called,
    check_all_scaled,
    check_fitted,
    check_returns,
    check_width,
    defined,
    is_near,
    prepared,
    prepared_column,
    report,
)


def check_model(env, name, train, widths=(), advice=""):
    yield from check_fitted(env, name, train=train)
    yield from check_all_scaled(env, name, train)
    if widths:
        yield from check_width(env, name, widths, advice, train)


def check_neighbours(env, name):
    last = getattr(defined(env, name), "steps", [("", None)])[-1][1]
    if getattr(last, "n_neighbors", 15) != 15:  # a model of your own may keep its k elsewhere
        yield f"{name} asks {last.n_neighbors} neighbours, and the scores above are for 15."


def check_makes_model(env, name, *settings):
    if not hasattr(called(env, name, *settings), "fit"):
        yield f"{name} should return a pipeline that we can fit."


def check_equally_full(env, name):
    table = prepared(defined(env, name), env["customers_train"])
    fullest = (table > table.min()).loc[:, table.nunique() == 2].mean().max()
    if fullest > 0.2:
        yield f"One bin holds {fullest:.0%} of the customers. Ten equally full ones don't."


def check_room(env, name):
    people = prepared_column(defined(env, name), env["districts_train"], "AveOccup")
    width = people.quantile(0.75) - people.quantile(0.25)
    if width < 0.2:
        yield f"The middle half of AveOccup comes out {width:.2g} wide: outliers crush it."


def check_folds(env, name):
    # As after train_test_split, the index doesn't count from 0.
    rows = pd.DataFrame({"a": np.arange(20.0), "b": np.arange(20.0) % 3}, index=range(120, 100, -1))
    even, odd = np.arange(0, 20, 2), np.arange(1, 20, 2)
    try:
        found = np.ravel(called(env, name, rows, rows["a"] * 2, [(even, odd), (odd, even)]))
    except AssertionError as failure:
        looked_up = "KeyError" in str(failure)
        assert not looked_up, "The folds hold positions, but you look them up in the index."
        raise
    if len(found) != 20:
        yield f"20 rows need 20 predictions, not {len(found)}."
    elif not is_near(found, 2 * np.arange(20), 5):
        yield "The predictions are far from an easy target. Are they in the order of the rows?"


def check_both_tails(env, name):
    table = pd.DataFrame({"even": [1.0, 2, 3, 4, 5, 6], "right": [1.0, 1, 1, 1, 2, 50]})
    names = list(called(env, name, table.assign(left=-table["right"]), 1))
    if sorted(names) != ["left", "right"]:
        yield f"The columns left and right each have a long tail, but {name} gives {names}."


def check_no_tails(env, name):
    table = prepared(defined(env, name), env["districts_train"])
    if 0 < table.shape[1] < 6:
        yield f"Only {table.shape[1]} of the six columns reach Ridge."
    # A table may hold more than the six, such as a raw column beside its reshaped one.
    if not table.empty and (skew := table.skew().abs().nsmallest(6).max()) >= 3:
        yield f"A column reaches Ridge with skewness {skew:.1f}, so it still has its tail."


def check_house_age(env, name):
    rows = env["districts_train"][:500]
    table = prepared(defined(env, name), rows)
    ages = rows["HouseAge"].reset_index(drop=True)
    if not table.empty and table.corrwith(ages).abs().max() < 0.9999:
        yield f"{name} reshapes HouseAge, or loses it. It has no tail to pull in."


def check_ratios(env, name):
    district = pd.DataFrame([[3.0, 20.0, 6.0, 1.2, 300.0, 3.0]])
    district.columns = ["MedInc", "HouseAge", "AveRooms", "AveBedrms", "Population", "AveOccup"]
    table = called(env, name, district)
    assert hasattr(table, "columns"), f"{name} should return a DataFrame."
    for column, wanted in [("rooms_per_person", 2), ("bedroom_share", 0.2), ("households", 100)]:
        if column not in table.columns:
            yield f"The table from {name} has no column {column}."
        elif not is_near(table[column], wanted):
            yield (
                f"A district of 100 households has 600 rooms, 120 bedrooms and 300 people. Its {column} "
                f"is {wanted}, not {table[column].iloc[0]:.4g}."
            )

# %% [markdown]
# ## 1. Why scale (15 minutes)
#
# k-NN lets the 15 **nearest** customers vote. A distance adds up squared differences, so each column's
# say in it is its share of the total variance.
#
# > **Predict before you run.** The four flags say a lot about who leaves. How much will k-NN gain when
# > we add them to the three numbers? And how will it do on the flags alone?

# %% tags=["illustration"]
knn_aucs = {
    "three numbers": churn_auc(KNeighborsClassifier(15), customers[three_numbers]),
    "all seven columns": churn_auc(KNeighborsClassifier(15)),
    "four flags alone": churn_auc(KNeighborsClassifier(15), customers.drop(columns=three_numbers)),
}
pd.Series(knn_aucs, name="AUC").round(4).to_frame()

# %% [raw]
# # BEGIN QUESTION
# name: q1
# points: 2

# %% [markdown]
# The flags alone do best of the three, yet beside the numbers they add almost nothing. Two customers can
# differ by thousands in `total_charges`, and by at most 1 in a flag.
#
# **Your task.**
#
# - `variance_shares(table)` takes any DataFrame of numbers. It returns each column's variance as a
#   fraction of the sum of all the variances, in the order of the columns.
# - `knn_model` is a pipeline that uses **all seven columns**, **scales** the three numbers (the flags too,
#   if you like), and ends in k-NN with k = 15. Fit it on `customers_train`. It must reach an AUC of
#   **0.81** when we fit it again in cross-validation.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q1"]
def variance_shares(table):
    return table.var() / table.var().sum()  # SOLUTION


# BEGIN SOLUTION NO PROMPT
knn_model = make_pipeline(StandardScaler(), KNeighborsClassifier(15))
knn_model.fit(customers_train, churn_train)
# END SOLUTION
""" # BEGIN PROMPT
knn_model = ...
"""  # END PROMPT

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
""" # END TEST CONFIG
def test_q1_example(env):
    """variance_shares works on a small table"""
    table = pd.DataFrame({"a": [0.0, 1.0, 2.0], "b": [0.0, 3.0, 6.0]})
    report(check_returns(env, "variance_shares", [table], [0.1, 0.9], "columns with variances 1 and 9"))


test_q1_example(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other tables, that the scale is learned in fit and not from test rows, the last step, and the AUC.
""" # END TEST CONFIG
def test_q1_model(env):
    """knn_model scales seven columns, and asks 15 neighbours"""
    report(
        check_model(env, "knn_model", "customers_train", [7], "Use the flags as well as the numbers."),
        check_neighbours(env, "knn_model"),
    )


test_q1_model(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q1_shares(env):
    """variance_shares works on other tables"""
    for table in [other_districts(30), other_districts(50).iloc[:, :3]]:
        shares = telco.answer(env, "variance_shares").called(table)
        hint = "Divide the variances (not deviations) of the table that you are given by their sum."
        checks.matches(shares, table.var() / table.var().sum(), tolerance=1e-4, hint=hint)


test_q1_shares(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q1_leakage(env):
    """The model learns from all the training rows, and no others"""
    checks.no_leakage(telco.answer(env, "knn_model"))
    checks.fitted_on_training_rows(telco.answer(env, "knn_model"))


test_q1_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q1_scale(env):
    """All seven columns count, on a learned common scale"""
    model = telco.answer(env, "knn_model")
    checks.uses_every_column(model)
    checks.on_common_scale(model, ["tenure", "monthly_charges", "total_charges"])
    checks.learns_scale(model, "total_charges")


test_q1_scale(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q1_score(env):
    """15 neighbours vote, and the AUC is high enough"""
    checks.ends_in_neighbours(telco.answer(env, "knn_model"), k=15)
    checks.score_at_least(telco.answer(env, "knn_model"), 0.81, "roc_auc")


test_q1_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% tags=["illustration"]
if knn_model is not ...:  # runs once you have answered
    shown_shares = pd.Series(variance_shares(customers), customers.columns)
    print(shown_shares.map("{:.2%}".format).to_string())
    print(f"\nAUC with scaling: {churn_auc(knn_model):.4f}")

# %% [markdown]
# One column held 99.97% of the variance, so "nearest" meant "has paid about the same in total".
#
# ### Who needs scaling?
#
# A tree asks "is this value above a threshold?". Logistic regression gives each column a weight, and finds
# the weights by walking downhill in small steps.
#
# > **Predict before you run.** Will scaling change the forest's AUC? The logistic regression's? Might it
# > change something other than the score?

# %% tags=["illustration"]
def forest_aucs(trees):
    forest = RandomForestClassifier(trees, random_state=42)
    return churn_auc(forest), churn_auc(make_pipeline(StandardScaler(), forest))


# A small forest is quick. Try 120 trees: both scores rise, and stay together.
print("Forest: AUC {:.4f} raw, {:.4f} scaled".format(*forest_aucs(15)))

# %% tags=["illustration"]
logistic_fits = {}
for label, first_step in [("raw", "passthrough"), ("scaled", StandardScaler())]:
    logistic = make_pipeline(first_step, LogisticRegression(max_iter=1000))
    logistic.fit(customers[three_numbers], churn)
    logistic_fits[label] = {
        "AUC": churn_auc(logistic, customers[three_numbers]),
        "iterations": logistic[-1].n_iter_[0],
        **dict(zip(three_numbers, logistic[-1].coef_[0], strict=True)),
    }
pd.DataFrame(logistic_fits).T.round(4)

# %% [markdown]
# The forest doesn't care: scaling keeps the order of the values, and so the possible splits. The logistic
# regression reaches the same score, in about a fifth of the steps. If it runs out of steps (`max_iter`), you
# get a `ConvergenceWarning`: the weights were still moving, so don't trust them yet. Scaling is usually the
# cure, so try that before you allow more steps.
#
# Now look at its weights, in the last three columns. Raw, each is per month or per dollar, so they can't be
# compared. Scaled, each is per standard deviation, so they share a unit.
#
# They still don't say which column matters most. `total_charges` is nearly `tenure` times
# `monthly_charges`, and its correlation with `tenure` is 0.83. Columns that say much the same can trade
# weight, and even take opposite signs: customers who have paid more leave *less* often, yet that weight is
# positive. To learn what a column is worth, leave it out and see what the score loses.
#
# A **penalty** on large weights has the same trouble. Here is a strong one (a small `C`), on unscaled columns.
#
# > **Predict before you run.** Counting `tenure` in years adds no information, and removes none. Will the
# > model give a year the same effect as before?

# %% tags=["illustration"]
yearly_effects = {}
for time_unit, in_months in [("months", 1), ("years", 12)]:
    recounted = customers[three_numbers].assign(tenure=customers["tenure"] / in_months)
    penalized = LogisticRegression(C=0.001, max_iter=1000).fit(recounted, churn)
    yearly_effects[time_unit] = penalized.coef_[0, 0] * 12 / in_months
    print(f"tenure in {time_unit}: a year changes the log-odds by {yearly_effects[time_unit]:.2f}")

# %% [markdown]
# In years, the same effect needs a weight twelve times as large, and the penalty pushes it down. Without
# scaling, your choice of units decides which columns a penalty silences. `Ridge` only shrinks weights, but
# `Lasso` sets the small ones to exactly zero, so there the units decide which columns are dropped.
#
# ## 2. Bins (10 minutes)
#
# With one weight for `tenure`, every month changes the log-odds of leaving by the same amount.
#
# > **Predict before you run.** Does the step from month 1 to month 6 matter as much as that from month 41
# > to month 46?

# %% tags=["illustration"]
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 2.8), layout="constrained")
leaving = churn_train.groupby(customers_train["tenure"]).mean()
left.plot(np.log(leaving / (1 - leaving)), ".")
left.set(title="Who leaves", xlabel="tenure (months)", ylabel="log-odds of leaving")
right.hist(customers_train["tenure"], np.arange(0.5, 73), histtype="stepfilled")
right.set(title="How many there are", xlabel="tenure (months)", ylabel="customers")
plt.show()

# %% [raw]
# # BEGIN QUESTION
# name: q2
# points: 2

# %% [markdown]
# The risk drops fast in the first months and the last, and slowly in between. **Binning** cuts a column into
# intervals and gives each a 0/1 column, so each gets a weight of its own. `KBinsDiscretizer` learns the edges: with
# the strategy `"uniform"` the bins are equally wide, and with `"quantile"` equally full.
#
# **Your task.**
#
# - `make_binned_model(n_bins, strategy)` returns a pipeline made of **new steps**. It replaces `tenure` by
#   `n_bins` **one-hot** bins, keeps the two charges and **drops the flags**, then **scales**, and ends in
#   `LogisticRegression`. (`StandardScaler` can't centre a sparse table, so ask for a dense one.)
# - `binned_model` is such a pipeline with **10 quantile bins**, fitted on `customers_train`. Its **edges
#   are learned**, so both rules apply to them. It must reach an AUC of **0.79** in our cross-validation.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q2"]
def make_binned_model(n_bins, strategy):
    # BEGIN SOLUTION
    bins = KBinsDiscretizer(n_bins, strategy=strategy, encode="onehot-dense")
    columns = make_column_transformer(
        (bins, ["tenure"]), ("passthrough", ["monthly_charges", "total_charges"])
    )
    return make_pipeline(columns, StandardScaler(), LogisticRegression())
    # END SOLUTION


binned_model = make_binned_model(10, "quantile").fit(customers_train, churn_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other numbers of bins and strategies, that each call makes new steps, that the edges are learned in fit and not from test rows, the last step, and the AUC.
""" # END TEST CONFIG
def test_q2_quick(env):
    """binned_model gets ten equally full bins and two scaled charges"""
    advice = "Keep a column for each bin and charge, and no flag."
    report(
        check_makes_model(env, "make_binned_model", 10, "quantile"),
        check_model(env, "binned_model", "customers_train", [11, 12], advice),
        check_equally_full(env, "binned_model"),
    )


test_q2_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q2_edges(env):
    """The bin edges, and all else, are learned from training rows"""
    checks.learns_edges(telco.answer(env, "binned_model"), "tenure")
    checks.no_leakage(telco.answer(env, "binned_model"))
    checks.fitted_on_training_rows(telco.answer(env, "binned_model"))


test_q2_edges(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q2_bins(env):
    """The bins follow their number and strategy, and each call makes new steps"""
    checks.has_bins(telco.answer(env, "binned_model"), "tenure", 10)
    other = telco.answer(env, "make_binned_model").called(4, "uniform").fitted()
    checks.has_bins(other, "tenure", 4, "uniform")
    checks.makes_new_steps(telco.answer(env, "make_binned_model"), [10, "quantile"], [4, "uniform"])


test_q2_bins(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q2_scale(env):
    """Beside the bins, only the two charges reach the model, and they are scaled"""
    model, charges = telco.answer(env, "binned_model"), ["monthly_charges", "total_charges"]
    checks.on_common_scale(model, charges)
    checks.uses_every_column(model, charges)
    # A linear model can do without one of the bins.
    checks.has_columns(model, [11, 12], hint="Keep the bins and the charges, and no other column.")


test_q2_scale(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q2_score(env):
    """The model is a logistic regression, and its AUC is high enough"""
    checks.ends_in_logistic_regression(telco.answer(env, "binned_model"))
    checks.score_at_least(telco.answer(env, "binned_model"), 0.79, "roc_auc")


test_q2_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# Bins aren't the only way to bend a line. We also try edges that the company might choose (half a year, one,
# two and four years), and no bins but two smooth extra columns.
#
# > **Predict before you run.** Can bins do *worse* than the plain column?

# %% tags=["illustration"]
tenure, charges = customers["tenure"], customers[["monthly_charges", "total_charges"]]
periods = pd.get_dummies(pd.cut(tenure, [0, 6, 12, 24, 48, 72]), prefix="months")
scaled_logistic = make_pipeline(StandardScaler(), LogisticRegression())
tenure_aucs = {
    "plain tenure": churn_auc(scaled_logistic, charges.assign(tenure=tenure)),
    "plus its log and square": churn_auc(
        scaled_logistic, charges.assign(tenure=tenure, log=np.log1p(tenure), square=tenure**2)
    ),
    "the company's edges": churn_auc(scaled_logistic, charges.join(periods)),
}
if binned_model is not ...:  # adds your models once you have answered
    for binning in [(10, "quantile"), (5, "quantile"), (10, "uniform"), (5, "uniform")]:
        tenure_aucs["{} {} bins".format(*binning)] = churn_auc(make_binned_model(*binning))
pd.Series(tenure_aucs, name="AUC").sort_values(ascending=False).round(4).to_frame()

# %% [markdown]
# They can. A bin forgets every difference inside it, and a wide first bin hides the very months in which
# the risk changes most. Quantile bins are narrow there, because that is where the customers are. A smooth
# curve does just as well, with fewer columns.
#
# ## The districts
#
# Each row is one of 20,640 Californian districts in 1990. We predict the median house value, in \$100,000,
# from six columns: median income (`MedInc`), `HouseAge`, rooms and bedrooms per household (`AveRooms`,
# `AveBedrms`), `Population`, and people per household (`AveOccup`).
#
# Three columns are **capped**: house values stop at 5, `HouseAge` at 52 and `MedInc` at 15. A district at a
# cap has "that much or more", and no transform can bring back what was cut off.
#
# The model is `Ridge`, a linear regression with a penalty on large weights. The score is **R²**: 1 is
# perfect, and 0 is no better than always predicting the mean.

# %% tags=["load-housing"]
california = pd.read_csv("data/california_housing.csv")
districts = california[["MedInc", "HouseAge", "AveRooms", "AveBedrms", "Population", "AveOccup"]]
house_value = california["MedHouseVal"]
districts.describe().loc[["min", "25%", "50%", "75%", "max"]].round(2)

# %% tags=["split-housing"]
districts_train, districts_test, value_train, value_test = train_test_split(
    districts, house_value, test_size=0.2, random_state=42
)

# %%
def value_r2(model, rows=districts):
    folds = KFold(5, shuffle=True, random_state=42)
    return cross_val_score(model, rows, house_value, cv=folds, scoring="r2").mean()

# %% [markdown]
# ## 3. Three scalers, one outlier (10 minutes)
#
# The typical district has 2.82 people per household. One has 1243.33. Every scaler subtracts a centre and
# divides by a unit, and they differ in where they take those from:
#
# | Scaler | Centre | Unit |
# |---|---|---|
# | `StandardScaler` | mean | standard deviation |
# | `MinMaxScaler` | minimum | maximum − minimum |
# | `RobustScaler` | median | 75th − 25th percentile |
#
# > **Predict before you run.** After each scaler, how much room is left for the ordinary districts? And
# > which scaler makes the lopsided `MedInc` more symmetric?

# %% tags=["illustration"]
scalers = {"standard": StandardScaler(), "min-max": MinMaxScaler(), "robust": RobustScaler()}
figure, axes = plt.subplots(2, 3, figsize=(9, 4.4), layout="constrained")
scaler_effects = {}
for (top, bottom), (label, candidate) in zip(axes.T, scalers.items(), strict=True):
    scaled = pd.DataFrame(np.asarray(candidate.fit_transform(districts)), columns=districts.columns)
    width, skew = np.ptp(scaled["AveOccup"].quantile([0.25, 0.75])), scaled["MedInc"].skew()
    scaler_effects[label] = width, skew
    top.hist(scaled["AveOccup"], np.linspace(-3, 3, 91), histtype="stepfilled")
    top.set(title=f"{label}\nmiddle half {width:.4f} wide", xlabel="scaled AveOccup", yticks=[])
    bottom.hist(scaled["MedInc"], 40, histtype="stepfilled", color="tab:orange")
    bottom.set(title=f"skewness {skew:.3f}", xlabel="scaled MedInc", yticks=[])
plt.show()

# %% [raw]
# # BEGIN QUESTION
# name: q3
# points: 2

# %% [markdown]
# In the top row, a few outliers set the unit for two of the scalers, and **crush** everyone else into a
# spike. In the bottom row only the numbers on the axis differ: a scaler changes units, and never shape.
# (**Skewness** is 0 for a symmetric column, and far from 0 for one with a long tail.)
#
# **Your task.**
#
# - `middle_width(values)` takes a Series, and returns its 75th minus its 25th percentile.
# - `district_scaler` is a transformer, fitted on `districts_train`, that gives **six scaled columns**. The
#   middle half of `AveOccup` must come out at least **0.2** wide.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q3"]
def middle_width(values):
    return values.quantile(0.75) - values.quantile(0.25)  # SOLUTION


district_scaler = RobustScaler().fit(districts_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
""" # END TEST CONFIG
def test_q3_example(env):
    """middle_width ignores an outlier"""
    values = pd.Series([1.0, 2.0, 3.0, 4.0, 1000.0])
    report(check_returns(env, "middle_width", [values], 2, "the values 1, 2, 3, 4 and 1000"))


test_q3_example(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other columns, and that the scale is learned in fit and not from test rows.
""" # END TEST CONFIG
def test_q3_scaler(env):
    """district_scaler scales six columns, and leaves room for ordinary districts"""
    report(
        check_model(env, "district_scaler", "districts_train", [6], "Scale each column once."),
        check_room(env, "district_scaler"),
    )


test_q3_scaler(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q3_width(env):
    """middle_width works on other columns"""
    for name in ["MedInc", "Population"]:
        values = other_districts(41)[name]
        width = housing.answer(env, "middle_width").called(values)
        hint = "Subtract the 25th percentile of the values that you are given from their 75th."
        checks.matches(width, np.ptp(values.quantile([0.25, 0.75])), tolerance=1e-4, hint=hint)


test_q3_width(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q3_leakage(env):
    """The scaler learns from all the training rows, and no others"""
    checks.no_leakage(housing.answer(env, "district_scaler"))
    checks.fitted_on_training_rows(housing.answer(env, "district_scaler"))


test_q3_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q3_scale(env):
    """All six columns are on a learned common scale"""
    scaler = housing.answer(env, "district_scaler")
    checks.uses_every_column(scaler)
    checks.has_columns(scaler, 6, hint="Scale each column once, and drop none.")
    checks.on_common_scale(scaler, ["HouseAge", *TAILED])
    checks.learns_scale(scaler, "AveOccup")


test_q3_scale(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q3_outliers(env):
    """Outliers don't crush AveOccup"""
    checks.resists_outliers(housing.answer(env, "district_scaler"), "AveOccup", 0.2)


test_q3_outliers(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ## 4. Scalers leak too (10 minutes)
#
# A scaler never sees the target, so fitting it on all rows can feel harmless. Let's read what a pipeline
# stores. `pipeline[0]` is its first step, and learned attributes end in an underscore.
#
# > **Predict before you run.** The training rows are a random 80% of a large table. How far apart will the
# > two standard deviations of `AveOccup` be: 0.1%, 1% or 10%?

# %% tags=["illustration"]
ridge_pipeline = make_pipeline(StandardScaler(), Ridge()).fit(districts_train, value_train)
stored_deviations = pd.DataFrame(
    {"training rows": ridge_pipeline[0].scale_, "all rows": StandardScaler().fit(districts).scale_},
    index=districts.columns,
)
stored_deviations.round(3)

# %% [raw]
# # BEGIN QUESTION
# name: q4
# points: 2

# %% [markdown]
# A few extreme districts decide that deviation, so it matters which rows the scaler saw.
#
# Cross-validation has the same trap, five times over. Each fold takes a turn as the test rows. Scale the
# table once and *then* cross-validate the model, and every fold has helped to set its own scale.
#
# **Your task.** Write `held_out_predictions(rows, target, folds)`.
#
# - `rows` is any DataFrame of numbers and `target` a Series. `folds` is a list of pairs *(training
#   positions, held-out positions)*, in which each row is held out once. A **position** counts rows from 0, as
#   `iloc` does, whatever their index is.
# - It returns **one prediction for each row, in the order of the rows**, made by a `StandardScaler` and then
#   `Ridge()`. **Both** are fitted only on the training positions of the fold that holds that row out.
#
# You can write the loop yourself, or read `help(cross_val_predict)`: its `cv` accepts such a list.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q4"]
def held_out_predictions(rows, target, folds):
    # BEGIN SOLUTION
    # The scaler is inside what is cross-validated, so each fold fits its own.
    return cross_val_predict(make_pipeline(StandardScaler(), Ridge()), rows, target, cv=folds)
    # END SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check that the scaler and Ridge are both fitted anew in each of the given folds.
""" # END TEST CONFIG
def test_q4_quick(env):
    """held_out_predictions gives a number for each row, in their order"""
    report(check_folds(env, "held_out_predictions"))


test_q4_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 1.25
hidden: true
""" # END TEST CONFIG
def test_q4_folds(env):
    """No step is fitted on the fold that it predicts"""
    checks.refits_in_each_fold(housing.answer(env, "held_out_predictions"))


test_q4_folds(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q4_predictions(env):
    """The predictions are those of a scaler and Ridge, on the given folds"""
    # So many rows that a scaler fitted once, which the test above finds, makes no difference here.
    rows = other_districts(2000) * [1, 1, 1, 1, 1, 0.001]  # AveOccup in thousands
    noise = np.random.RandomState(0).normal(0, 5, len(rows))
    target = rows["MedInc"] + 1000 * rows["AveOccup"] + noise
    fold_of, expected = np.arange(len(rows)) % 3, np.empty(len(rows))
    folds = [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(3)]
    for train, held in folds:
        scaled = ((rows - rows.iloc[train].mean()) / rows.iloc[train].std(ddof=0)).to_numpy()
        known = scaled[train]
        weights = np.linalg.solve(known.T @ known + np.eye(6), known.T @ target.iloc[train])
        expected[held] = scaled[held] @ weights + target.iloc[train].mean()
    found = housing.answer(env, "held_out_predictions").called(rows, target, folds)
    hint = (
        "Use the folds that you are given, as positions (`iloc`) and not as labels of the index. "
        "Scale before Ridge, and keep the rows' order."
    )
    checks.matches(found, expected, tolerance=0.005, hint=hint)


test_q4_predictions(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ## 5. Reshape (10 minutes)
#
# To change a column's shape we need a curve. A root pulls a long tail in gently, a logarithm more, and a
# reciprocal harder still. All are powers x<sup>λ</sup>, with the logarithm in the place of λ = 0.
# `PowerTransformer` **learns** the λ that makes a column most bell-shaped, by one of two methods: Box-Cox or
# Yeo-Johnson.
#
# > **Predict before you run.** Is the strongest curve the best for `MedInc`? Near which of the three will
# > the learned λ lie?

# %% tags=["illustration"]
income = districts[["MedInc"]]
shapes = {"raw": income, "root": np.sqrt(income), "log1p": np.log1p(income), "1 / x": 1 / income}
for method in ["box-cox", "yeo-johnson"]:
    power = PowerTransformer(method).fit(income)
    shapes[f"{method}, λ = {power.lambdas_[0]:.4f}"] = power.transform(income)

figure, axes = plt.subplots(2, 3, figsize=(9, 4.2), layout="constrained")
income_skews = {label: pd.Series(np.ravel(shape)).skew() for label, shape in shapes.items()}
for axis, (label, shape) in zip(axes.flat, shapes.items(), strict=True):
    axis.hist(np.ravel(shape), 40, histtype="stepfilled")
    axis.set(title=f"{label}\nskewness {income_skews[label]:.3f}", yticks=[])
plt.show()

# %% [markdown]
# The reciprocal overshoots, and grows a new tail from the poorest districts. Both learned powers lie near the
# logarithm. The two methods part ways on a column that isn't positive, such as California's longitudes:

# %% tags=["illustration"]
try:
    PowerTransformer("box-cox").fit(california[["Longitude"]])
except ValueError as refusal:
    print("Box-Cox:", refusal)
longitude_lambda = PowerTransformer("yeo-johnson").fit(california[["Longitude"]]).lambdas_[0]
print(f"Yeo-Johnson: λ = {longitude_lambda:.2f}")

# %% [markdown]
# Yeo-Johnson accepts anything, but so wild a λ is a warning: longitude has two humps, around San Francisco
# and Los Angeles, and no tail to pull in. Reshape only the columns that need it. Skewness tells which.
# Looking at all rows is fine, but your pipeline must make its choice from the training rows.

# %% tags=["illustration"]
districts.skew().sort_values(ascending=False).round(2).to_frame("skewness, all rows")

# %% [raw]
# # BEGIN QUESTION
# name: q5
# points: 2

# %% [markdown]
# **Your task.**
#
# - `skewed_columns(table, limit)` returns a list of the names of the columns whose skewness is above `limit`
#   **or below `-limit`**.
# - `power_model` is a pipeline, fitted on `districts_train`, that ends in `Ridge`:
#   - It reshapes each column whose skewness on the training rows is above 1, with a **learned λ**, so that
#     its skewness comes out **between −3 and 3**.
#   - **No scaler comes before** that, and **all six columns** reach `Ridge` scaled. (`PowerTransformer`
#     standardizes its own output.)
#   - It reaches an R² of **0.55** in our cross-validation.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q5"]
def skewed_columns(table, limit):
    return list(table.columns[table.skew().abs() > limit])  # SOLUTION


# BEGIN SOLUTION NO PROMPT
powers = make_column_transformer(
    (PowerTransformer(), skewed_columns(districts_train, 1)), remainder=StandardScaler()
)
power_model = make_pipeline(powers, Ridge()).fit(districts_train, value_train)
# END SOLUTION
""" # BEGIN PROMPT
power_model = ...
"""  # END PROMPT

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
""" # END TEST CONFIG
def test_q5_example(env):
    """skewed_columns finds a long tail on either side"""
    report(check_both_tails(env, "skewed_columns"))


test_q5_example(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other tables and limits, that each power is learned in fit and not from test rows, that no scaler comes first, the last step, and the score.
""" # END TEST CONFIG
def test_q5_model(env):
    """Six scaled columns without a long tail reach Ridge"""
    report(check_model(env, "power_model", "districts_train"), check_no_tails(env, "power_model"))


test_q5_model(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q5_columns(env):
    """skewed_columns works on other tables and limits"""
    even = np.linspace(0, 1, 400)
    table = pd.DataFrame({"a": even, "b": even**30, "c": -(even**30), "d": even**4})
    hint = "Compare each column's skewness with the limit that you are given. A tail may point left."
    for limit, names in [(0.5, {"b", "c", "d"}), (2.5, {"b", "c"})]:
        checks.matches(housing.answer(env, "skewed_columns").called(table, limit), names, hint=hint)


test_q5_columns(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q5_lambda(env):
    """Each λ, and all else, is learned from training rows"""
    model = housing.answer(env, "power_model")
    for column in TAILED:
        checks.learns_power(model, column)
    checks.no_leakage(model)
    checks.fitted_on_training_rows(model)


test_q5_lambda(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q5_shape(env):
    """The tails are pulled in first, and all six columns are scaled"""
    model = housing.answer(env, "power_model")
    checks.uses_every_column(model)
    for column in TAILED:
        checks.reshapes_before_scaling(model, column)
        checks.skew_below(model, column, 3)
    checks.on_common_scale(model, ["HouseAge", *TAILED])


test_q5_shape(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q5_score(env):
    """The model ends in Ridge, and its R² is high enough"""
    checks.ends_in_ridge(housing.answer(env, "power_model"))
    checks.score_at_least(housing.answer(env, "power_model"), 0.55, "r2")


test_q5_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# From here on, **logged** means `log1p` on every column but `HouseAge`. A logarithm learns nothing from the
# rows, so it is safe to take before cross-validating.
#
# > **Predict before you run.** Will five learned powers beat the plain logarithm?

# %% tags=["illustration"]
scaled_ridge = make_pipeline(StandardScaler(), Ridge())
logged_districts = np.log1p(districts).assign(HouseAge=districts["HouseAge"])
shape_r2 = {"raw": value_r2(scaled_ridge), "logged": value_r2(scaled_ridge, logged_districts)}
if power_model is not ...:  # adds your model once you have answered
    shape_r2["learned powers"] = value_r2(power_model)
pd.Series(shape_r2, name="R²").round(4).to_frame()

# %% [markdown]
# Pulling in the tails helps, and the simple logarithm does as well as Yeo-Johnson. λ is chosen to make a
# column look like a bell, and knows nothing of the target.
#
# ## 6. Polynomials (10 minutes)
#
# `PolynomialFeatures` **expands** a table with squares and with products of pairs, so that a linear model
# can bend, and one column's effect can depend on another. At degree 2, six columns become 27.
#
# > **Predict before you run.** The raw columns gave an R² of about 0.53. What will they give with 21 more
# > columns to work with? How low can R² go?

# %% tags=["illustration"]
raw_poly_r2 = {}
for alpha in [1, 10_000]:
    degree_two = PolynomialFeatures(2, include_bias=False)
    raw_poly_r2[alpha] = value_r2(make_pipeline(degree_two, StandardScaler(), Ridge(alpha)))
    print(f"Degree 2 on raw columns, penalty alpha = {alpha}: R² {raw_poly_r2[alpha]:.4f}")

figure, axes = plt.subplots(1, 2, figsize=(9, 2.8), layout="constrained")
squares = {"AveOccup": districts["AveOccup"], "log1p(AveOccup)": np.log1p(districts["AveOccup"])}
for axis, (label, people) in zip(axes, squares.items(), strict=True):
    axis.hist(people**2 / (people**2).median(), 60, histtype="stepfilled", log=True)
    axis.set(title=f"{label}, squared", xlabel="times its median", ylabel="districts")
    axis.ticklabel_format(axis="x", style="plain")
    axis.locator_params(axis="x", nbins=5)
plt.show()

# %% [raw]
# # BEGIN QUESTION
# name: q6
# points: 2

# %% [markdown]
# Far worse than predicting the mean. Squaring turns an outlier into a monster: compare the two horizontal
# axes. When such a district is held out, its prediction is absurd, and a heavy penalty only limits the harm
# by muffling every column. The cure is the order: **reshape, then expand, then scale**.
#
# **Your task.**
#
# - `make_poly_model(degree, interaction_only)` returns a pipeline made of **new steps**. In this order, it
#   **reshapes** every column **but `HouseAge`** (`log1p` is fine), **expands** all six with those two settings and
#   no constant column, brings **all columns** to one scale with **one scaler**, and ends in `Ridge`.
# - `poly_model` is such a pipeline of degree 2, with squares (**27 columns**), fitted on `districts_train`.
#   It must reach an R² of **0.59** in our cross-validation.

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q6"]
def make_poly_model(degree, interaction_only):
    # BEGIN SOLUTION
    logs = make_column_transformer(
        ("passthrough", ["HouseAge"]), remainder=FunctionTransformer(np.log1p)
    )
    expand = PolynomialFeatures(degree, interaction_only=interaction_only, include_bias=False)
    return make_pipeline(logs, expand, StandardScaler(), Ridge())
    # END SOLUTION


poly_model = make_poly_model(2, False).fit(districts_train, value_train)  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other settings, that each call makes new steps, the order of the steps, that nothing is learned from test rows, the last step, and the score.
""" # END TEST CONFIG
def test_q6_quick(env):
    """poly_model gets 27 scaled columns, with HouseAge as it was"""
    advice = "Expand all six columns, and leave out the constant one."
    report(
        check_makes_model(env, "make_poly_model", 2, False),
        check_model(env, "poly_model", "districts_train", [27], advice),
        check_house_age(env, "poly_model"),
    )


test_q6_quick(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q6_leakage(env):
    """The model learns from all the training rows, and no others"""
    checks.no_leakage(housing.answer(env, "poly_model"))
    checks.fitted_on_training_rows(housing.answer(env, "poly_model"))


test_q6_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q6_columns(env):
    """The expansion follows its settings, and each call makes new steps"""
    hint = "Pass both settings on, expand all six columns, and leave out the constant column."
    checks.has_columns(housing.answer(env, "poly_model"), 27, hint=hint)
    other = housing.answer(env, "make_poly_model").called(3, True).fitted()
    checks.has_columns(other, 41, hint=hint)
    checks.makes_new_steps(housing.answer(env, "make_poly_model"), [2, False], [1, False])


test_q6_columns(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q6_order(env):
    """Every column but HouseAge is reshaped before it is expanded"""
    checks.reshapes_before_expanding(housing.answer(env, "poly_model"), TAILED)
    keeps_house_age(housing.answer(env, "poly_model"))


test_q6_order(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q6_scale(env):
    """The scaler comes after the expansion"""
    checks.scales_every_output(housing.answer(env, "poly_model"))


test_q6_scale(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q6_score(env):
    """The model ends in Ridge, and its R² is high enough"""
    checks.ends_in_ridge(housing.answer(env, "poly_model"))
    checks.score_at_least(housing.answer(env, "poly_model"), 0.59, "r2")


test_q6_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# > **Predict before you run.** Degree 3 has 83 columns. Will it beat degree 2?

# %% tags=["illustration"]
poly_r2 = {}
if poly_model is not ...:  # runs once you have answered
    settings = {"products only": (2, True), "degree 2": (2, False), "degree 3": (3, False)}
    for label, setting in settings.items():
        poly_r2[label] = value_r2(make_poly_model(*setting))
        print(f"{label:>13}: R² {poly_r2[label]:.4f}")

# %% [raw]
# # BEGIN QUESTION
# name: q7
# points: 2

# %% [markdown]
# With logged columns, degree 2 is the best model so far, and degree 3 already starts to chase noise.
#
# ## 7. Ratios with a meaning (5 minutes)
#
# An expansion tries every product blindly. Knowing what the columns mean, you can build a few that a person
# could explain:
#
# | New column | Meaning |
# |---|---|
# | `rooms_per_person` | rooms per household, divided by people per household |
# | `bedroom_share` | the fraction of rooms that are bedrooms |
# | `households` | the number of households in the district |
#
# **Your task.**
#
# - `add_ratios(table)` takes a DataFrame like `districts`. It returns its six columns and these three,
#   under these names and not yet logged. (`table.assign(name=...)` adds a column to a copy.)
# - `ratio_model` is a pipeline, fitted on `districts_train`, that takes the six raw columns. It adds the
#   ratios, takes **`log1p`** of every column but `HouseAge`, brings all **9 columns** to one scale with **one
#   scaler**, and ends in `Ridge`. It must reach an R² of **0.58** in our cross-validation. (A plain `log` won't
#   do: the log of a ratio is a difference of two logs, which a linear model could form already.)

# %% [raw]
# # BEGIN SOLUTION

# %% tags=["q7"]
def add_ratios(table):
    # BEGIN SOLUTION
    return table.assign(
        rooms_per_person=table["AveRooms"] / table["AveOccup"],
        bedroom_share=table["AveBedrms"] / table["AveRooms"],
        households=table["Population"] / table["AveOccup"],
    )
    # END SOLUTION


# BEGIN SOLUTION NO PROMPT
ratio_model = make_pipeline(
    FunctionTransformer(add_ratios),
    make_column_transformer(("passthrough", ["HouseAge"]), remainder=FunctionTransformer(np.log1p)),
    StandardScaler(),
    Ridge(),
).fit(districts_train, value_train)
# END SOLUTION
""" # BEGIN PROMPT
ratio_model = ...
"""  # END PROMPT

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
""" # END TEST CONFIG
def test_q7_example(env):
    """add_ratios is right for one district"""
    report(check_ratios(env, "add_ratios"))


test_q7_example(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0
hidden: false
success_message: After you hand in, hidden tests also check other districts, the logarithm of each column, that nothing is learned from test rows, the last step, and the score.
""" # END TEST CONFIG
def test_q7_model(env):
    """Nine scaled columns reach Ridge, with HouseAge as it was"""
    report(
        check_model(env, "ratio_model", "districts_train", [9], "Keep the six columns beside the three new ones."),
        check_house_age(env, "ratio_model"),
    )


test_q7_model(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.75
hidden: true
""" # END TEST CONFIG
def test_q7_ratios(env):
    """add_ratios works on other districts"""
    rows = other_districts(20)
    table = housing.answer(env, "add_ratios").called(rows)
    hint = "Write out the units: rooms, bedrooms and occupants are all given per household."
    table.require()
    for name, expected in with_ratios(rows).items():
        checks.matches(table.item(name), expected, tolerance=1e-4, hint=hint)


test_q7_ratios(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.25
hidden: true
""" # END TEST CONFIG
def test_q7_leakage(env):
    """The model learns from all the training rows, and no others"""
    checks.no_leakage(housing.answer(env, "ratio_model"))
    checks.fitted_on_training_rows(housing.answer(env, "ratio_model"))


test_q7_leakage(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q7_columns(env):
    """Nine logged and scaled columns reach the model"""
    model = housing.answer(env, "ratio_model")
    checks.has_columns(model, 9, hint="Keep the six columns beside the three new ones.")
    for name in [*TAILED, "rooms_per_person", "bedroom_share", "households"]:
        checks.has_derived_column(
            model, f"log1p of {name}", lambda rows, name=name: np.log1p(with_ratios(rows)[name])
        )
    keeps_house_age(model)
    checks.scales_every_output(model)


test_q7_columns(globals())

# %%
""" # BEGIN TEST CONFIG
points: 0.5
hidden: true
""" # END TEST CONFIG
def test_q7_score(env):
    """The model ends in Ridge, and its R² is high enough"""
    checks.ends_in_ridge(housing.answer(env, "ratio_model"))
    checks.score_at_least(housing.answer(env, "ratio_model"), 0.58, "r2")


test_q7_score(globals())

# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% tags=["illustration"]
if ratio_model is not ...:  # runs once you have answered
    ratio_r2 = value_r2(ratio_model)
    print(f"Nine columns: R² {ratio_r2:.4f}")

# %% [markdown]
# Three columns that you can explain bring about a third of what 21 blind ones did.
#
# ## A written answer (5 minutes)

# %% [raw]
# # BEGIN QUESTION
# name: written
# manual: true
# points: 2

# %% [markdown]
# A colleague says: "The degree 2 model failed on the raw columns because of outliers, so I'll just swap its
# `StandardScaler` for a `RobustScaler`." Will that rescue it? Say what a scaler can and can't change, and
# why taking logarithms **before** the expansion works. Write three to five sentences; a TA marks them.

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# It won't. Any scaler only shifts a column and changes its unit, so the extreme district lies just as far
# from the others, measured in their own spread, and a linear model undoes a change of unit with its weight.
# The model still has to extrapolate to a squared value far beyond any that it was fitted on. A logarithm
# changes the shape: it brings the outlier close to the rest, so that its square and its products stay
# moderate. Taken after the expansion it would tame the tails too, but the log of a product is about the sum
# of the logs, so the new columns would mostly repeat the old ones.
#
# *Marking: 1 point for "a scaler changes units and not shape", 1 point for why the logarithm comes first.*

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
# *Data: IBM's sample of telephone customers, from the R package modeldata (MIT); California housing, by Pace
# and Barry (1997) from the 1990 US census.*
