"""How a lab's table is stored, so that checks read it as the notebook does."""

import io
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

CSV_OPTIONS = (
    *("sep", "delimiter", "encoding", "quotechar", "skipinitialspace", "skiprows"),
    *("decimal", "thousands", "dtype", "na_values", "keep_default_na", "index_col"),
    *("parse_dates", "date_format", "dayfirst"),
)
_READERS = {
    **{".xlsx": "read_excel", ".xls": "read_excel", ".ods": "read_excel", ".json": "read_json"},
    **{".parquet": "read_parquet", ".feather": "read_feather"},
}


class TableFormat:
    """A DataFrame that a test was given. Its bytes are the test's own, and never a student's."""

    def read(self, content: bytes) -> pd.DataFrame:
        """Return the table as the student's code gets it."""
        return pickle.loads(content)

    def table(self, content: bytes) -> pd.DataFrame:
        """Return the table with its rows numbered from 0, and a named index as a column."""
        table = self.read(content)
        return table.reset_index(drop=not any(table.index.names))


@dataclass(frozen=True, eq=False)
class FileFormat(TableFormat):
    options: dict[str, Any] = field(default_factory=dict)
    """The arguments that the notebook gives the reader."""
    reader: str = "read_csv"
    """The name of pandas' function."""

    @classmethod
    def of(cls, path: str, options: dict[str, Any]) -> "FileFormat":
        return cls(options, _READERS.get(Path(path).suffix.lower(), "read_csv"))

    # Each question's test file makes its own Task, and equal ones share what checks find out.
    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def read(self, content: bytes) -> pd.DataFrame:
        return getattr(pd, self.reader)(io.BytesIO(content), **self.options)
