"""Each kind of work in kinds.toml gets its verdict, and each leak is found at its line."""

import tomllib
from pathlib import Path

import pytest

from pipegrade.config import Limits
from pipegrade.leakage.audit import AuditedCode, audit_code
from pipegrade.runner.run import CellFacts
from pipegrade.runner.settings import RunSettings

CASES = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES["kinds"])
def test_kind(name, tables):
    case = CASES["kinds"][name]
    cells = [(1, CASES["start"]), (2, case["code"])]
    settings = RunSettings(Limits(), 42, list(tables))
    outcome = audit_code(AuditedCode(cells, tables, settings, {2: CellFacts(ran=True)}))

    lines = enumerate(case["code"].split("\n"), 1)
    expected = [(2, number, text.split("  # ")[1]) for number, text in lines if "  # " in text]
    assert [(each.cell, each.line, each.kind) for each in outcome.findings] == expected
    assert all(each.excerpt.split("\n")[0].endswith(each.kind) for each in outcome.findings)
    assert case.get("untested", "") in outcome.why_untested
    assert bool(outcome.why_untested) == ("untested" in case)


def test_unscored_rows_that_are_filled_from_themselves_are_only_a_note(tables):
    code = (
        'train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")\n'
        "model = KNN().fit(train[NUMBERS].fillna(train.Age.mean()), train.Survived)\n"
        "model.predict(test[NUMBERS].fillna(test.Age.mean()))"
    )
    settings = RunSettings(Limits(), 42, list(tables))
    outcome = audit_code(AuditedCode([(1, CASES["start"]), (2, code)], tables, settings, {}))
    assert (outcome.findings, outcome.why_untested) == ([], "")
    assert [(note.cell, note.line) for note in outcome.notes] == [(2, 3)]
