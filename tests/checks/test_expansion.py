import numpy as np
import pytest
from sklearn import preprocessing as steps
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from pipegrade import checks
from tests.checks.tails import finding, fitted

STEPS = {
    "log1p": lambda: steps.FunctionTransformer(np.log1p),
    "log": lambda: steps.FunctionTransformer(np.log),
    "root": lambda: steps.FunctionTransformer(np.sqrt),
    "single": lambda: steps.FunctionTransformer(lambda x: x.astype("float32")),
    "log-price": lambda: make_column_transformer(
        (STEPS["log"](), ["price"]), remainder="passthrough"
    ),
    "yeo-johnson": steps.PowerTransformer,
    "box-cox": lambda: steps.PowerTransformer("box-cox"),
    "quantiles": lambda: steps.QuantileTransformer(n_quantiles=50),
    "expand": lambda: steps.PolynomialFeatures(include_bias=False),
    "cubic": lambda: steps.PolynomialFeatures(3),
    "products": lambda: steps.PolynomialFeatures(interaction_only=True),
    "standard": steps.StandardScaler,
    "robust": lambda: steps.RobustScaler(quantile_range=(12, 88)),
    "min-max": steps.MinMaxScaler,
    "max-abs": steps.MaxAbsScaler,
}


def model(order):
    return fitted(make_pipeline(*(STEPS[name]() for name in order.split()), Ridge()))


@pytest.mark.parametrize(
    "order",
    [
        "log1p expand standard",
        "log cubic robust",
        "log1p single expand max-abs",
        "root cubic min-max",
        "expand root standard",  # the very same columns as with the root first
        "yeo-johnson products standard",
        "box-cox expand standard",
        "quantiles expand standard",
        "log1p standard expand standard",
        "log1p expand yeo-johnson",
        "log1p expand quantiles",
    ],
)
def test_reshape_expand_scale_passes(order):
    answer = model(order)
    checks.reshapes_before_expanding(answer, ["price", "crowd"])
    checks.scales_every_output(answer)


@pytest.mark.parametrize(
    "order",
    [
        "expand standard",
        "standard cubic standard",
        "expand log1p standard",
        "expand log standard",
        "expand box-cox",
        "products yeo-johnson",
        "standard expand yeo-johnson",
        "expand quantiles",
    ],
)
def test_products_of_raw_values_are_found(order):
    found = finding(checks.reshapes_before_expanding, model(order), ["price", "crowd"])
    assert found.code == "expand-order"


def test_the_column_that_kept_its_tail_is_named():
    answer = model("log-price expand standard")
    found = finding(checks.reshapes_before_expanding, answer, ["price", "crowd"])
    assert found.title.startswith("crowd")


@pytest.mark.parametrize("order", ["log1p expand", "log1p standard expand", "log1p robust expand"])
def test_unscaled_products_are_found(order):
    assert finding(checks.scales_every_output, model(order)).code == "unscaled"


def test_a_derived_column_is_known_in_any_unit():
    def product(rows):
        return np.log(rows["price"]) * np.log(rows["crowd"])

    checks.has_derived_column(model("log expand robust"), "the product", product)
    found = finding(checks.has_derived_column, model("expand log"), "the product", product)
    assert (found.code, found.title) == ("columns", "`answer` lacks the product")
