from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TITANIC = Path(__file__).parents[2] / "source/titanic/data/titanic.csv"


def daily_sales():
    chance, days = np.random.RandomState(0), np.arange(400)
    table = pd.DataFrame({"date": pd.date_range("2021-01-01", periods=len(days))})
    table["price"] = 20 + chance.randn(len(days)).cumsum()
    table["sales"] = 100 + 0.2 * days + 10 * np.sin(days) + 4 * chance.randn(len(days))
    return table


@pytest.fixture(scope="session")
def tables():
    """The Titanic table, some that are made of it, and daily sales, as CSV files by name."""
    table = pd.read_csv(TITANIC)
    numbers = table[["Pclass", "Age", "SibSp", "Fare", "Survived"]].dropna(ignore_index=True)
    made = {
        "years.csv": numbers.assign(Year=2010 + numbers.index // 72),
        "days.csv": numbers.assign(Day=pd.bdate_range("2021-01-01", periods=len(numbers))),
        "train.csv": table[:600],
        "test.csv": table[600:].drop(columns="Survived"),
        "texts.csv": table[["Survived"]].assign(Text="a ticket was sold to " + table["Name"]),
        "sales.csv": daily_sales(),
    }
    files = {name: rows.to_csv(index=False).encode() for name, rows in made.items()}
    return files | {"titanic.csv": TITANIC.read_bytes()}
