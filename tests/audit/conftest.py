from pathlib import Path

import pandas as pd
import pytest

TITANIC = Path(__file__).parents[2] / "source/titanic/data/titanic.csv"


@pytest.fixture(scope="session")
def tables():
    """The Titanic table, and some that are made of it, as CSV files by their names."""
    table = pd.read_csv(TITANIC)
    numbers = table[["Pclass", "Age", "SibSp", "Fare", "Survived"]].dropna(ignore_index=True)
    made = {
        "years.csv": numbers.assign(Year=2010 + numbers.index // 72),
        "days.csv": numbers.assign(Day=pd.bdate_range("2021-01-01", periods=len(numbers))),
        "train.csv": table[:600],
        "test.csv": table[600:].drop(columns="Survived"),
        "texts.csv": table[["Survived"]].assign(Text="a ticket was sold to " + table["Name"]),
    }
    files = {name: rows.to_csv(index=False).encode() for name, rows in made.items()}
    return files | {"titanic.csv": TITANIC.read_bytes()}
