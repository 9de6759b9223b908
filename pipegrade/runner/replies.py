"""The shapes that a worker's replies must have. A worker runs student code, so none is trusted."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

Text = Annotated[str, Field(max_length=2000)]


class CodeError(BaseModel):
    """An exception in student code, or the reason why we stopped that code."""

    type: Text
    message: Text
    bases: list[Text] = []
    cell: int | None = None
    line: int | None = None
    text: Text = ""
    statement: int = -1
    """The position of the statement that was running."""
    environment_error: bool = False
    """It may not have happened for the student: a limit, a missing file or library, or any error
    of a cell that ran for them. An error that only follows from such a one is reported as that."""
    mended: bool = False
    """It happened in a given cell, all of whose names were there in the end."""

    @property
    def summary(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type

    @property
    def excerpt(self) -> str:
        where = f"cell {self.cell}, line {self.line}: {self.text}\n" if self.text else ""
        return where + self.summary


class StudentError(Exception):
    """A call into student code failed."""

    def __init__(self, error: CodeError) -> None:
        super().__init__(error.summary)
        self.error = error


def bad_reply(what: str) -> StudentError:
    return StudentError(CodeError(type="Unusable result", message=what))


class _Stream(BaseModel):
    output_type: Literal["stream"]
    name: Literal["stdout", "stderr"]
    text: str


class _Display(BaseModel):
    output_type: Literal["display_data"]
    data: dict[Literal["text/plain", "image/png"], str]
    metadata: dict[str, str] = Field(max_length=0)


class _Error(BaseModel):
    output_type: Literal["error"]
    ename: Text
    evalue: Text
    traceback: list[str] = Field(max_length=0)


class CellReport(BaseModel):
    outputs: list[_Stream | _Display | _Error] = []
    errors: list[CodeError] = Field(default=[], max_length=100)
    stopped_at: int | None = None
    """The statement whose error ended the cell."""
    notes: list[str] = Field(default=[], max_length=100)
    bound: list[str] = []
    """The names that the cell gave a new value."""
    recorded: list[Any] = []
    """What the recorder noted, such as splits. Its reader must check its shape."""
