"""Behavioural checks for scikit-learn work. This is pipegrade's public Python API.

A check feeds tables to an answer and looks at what comes out. It returns nothing, or raises
`Failure` with a finding. docs/checks.md is the reference.
"""

from pipegrade.checks.columns import has_columns, uses_every_column
from pipegrade.checks.expansion import (
    has_derived_column,
    reshapes_before_expanding,
    scales_every_output,
)
from pipegrade.checks.families import suits_family
from pipegrade.checks.fitting import fitted_on_training_rows, makes_new_steps
from pipegrade.checks.folds import refits_in_each_fold
from pipegrade.checks.imputer_kind import (
    impute_differently,
    imputes_by_regression,
    imputes_from_neighbours,
)
from pipegrade.checks.imputers import (
    floor_in_own_units,
    imputer_weighs_fairly,
    imputes_at_least,
    imputes_from_other_columns,
)
from pipegrade.checks.last_step import (
    ends_in_logistic_regression,
    ends_in_neighbours,
    ends_in_ridge,
)
from pipegrade.checks.leakage.check import no_leakage
from pipegrade.checks.leakage.open_question import passes_audit
from pipegrade.checks.learned import has_bins, learns_edges, learns_power, learns_scale
from pipegrade.checks.levels import fills_gaps_with_levels, groups_rare_levels, keeps_every_level
from pipegrade.checks.outliers import resists_outliers
from pipegrade.checks.outputs import is_test_output, is_training_output
from pipegrade.checks.probing.answer import Answer
from pipegrade.checks.probing.failure import Failure
from pipegrade.checks.rank import full_rank
from pipegrade.checks.reported import reports_baseline, reports_cv_score, reports_score
from pipegrade.checks.robustness import no_nan, survives_unseen_category
from pipegrade.checks.scale import left_unscaled, on_common_scale
from pipegrade.checks.scores import score_at_least
from pipegrade.checks.shape import reshapes_before_scaling, skew_below
from pipegrade.checks.target_encoding import encodes_target, falls_back_to_mean, no_own_label
from pipegrade.checks.task import Task
from pipegrade.checks.values import matches
from pipegrade.runner.local import NeedsReview

__all__ = [
    "Answer",
    "Failure",
    "NeedsReview",
    "Task",
    "encodes_target",
    "ends_in_logistic_regression",
    "ends_in_neighbours",
    "ends_in_ridge",
    "falls_back_to_mean",
    "fills_gaps_with_levels",
    "fitted_on_training_rows",
    "floor_in_own_units",
    "full_rank",
    "groups_rare_levels",
    "has_bins",
    "has_columns",
    "has_derived_column",
    "impute_differently",
    "imputer_weighs_fairly",
    "imputes_at_least",
    "imputes_by_regression",
    "imputes_from_neighbours",
    "imputes_from_other_columns",
    "is_test_output",
    "is_training_output",
    "keeps_every_level",
    "learns_edges",
    "learns_power",
    "learns_scale",
    "left_unscaled",
    "makes_new_steps",
    "matches",
    "no_leakage",
    "no_nan",
    "no_own_label",
    "on_common_scale",
    "passes_audit",
    "refits_in_each_fold",
    "reports_baseline",
    "reports_cv_score",
    "reports_score",
    "reshapes_before_expanding",
    "reshapes_before_scaling",
    "resists_outliers",
    "scales_every_output",
    "score_at_least",
    "skew_below",
    "suits_family",
    "survives_unseen_category",
    "uses_every_column",
]
