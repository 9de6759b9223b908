"""Text and numbers as spreadsheets hold them."""

import re
import unicodedata

from pipegrade.text import folded, one_line, printable, with_unix_line_ends

# Where Excel expects semicolons, it starts a new cell after each of them and on each line.
_CELL_START = r"(^\s*|;\s*|\n\s*)"
_FORMULA = r"(?='*\"*[=+\-@＝＋－＠])"
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NUMBER_OR_DATE = re.compile(rf"(?:[\d.,e+\-/:%$€£() ]|{_MONTHS})+|true|false")


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} […]"


def sheet_text(text: str) -> str:
    """Make one line that no spreadsheet takes for a formula."""
    return escape_formulas(one_line(text))


def escape_formulas(text: str) -> str:
    lines = [line.strip() for line in printable(with_unix_line_ends(text)).split("\n")]
    return re.sub(_CELL_START + _FORMULA, r"\1'", "\n".join(lines).strip())


def unescape_formulas(text: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", with_unix_line_ends(text))


def may_be_converted(text: str) -> bool:
    """Tell whether a spreadsheet could take text for a number, a date or a truth value."""
    return bool(_NUMBER_OR_DATE.fullmatch(folded(text)))


def comment_cell(comment: str) -> str:
    """Write a comment so that a spreadsheet leaves it as it is, even one such as 1/2."""
    cell = escape_formulas(comment)
    return f"'{cell}" if may_be_converted(cell) and not cell.startswith("'") else cell


def comment_from_cell(cell: str) -> str:
    comment = unescape_formulas(cell)
    return comment.removeprefix("'") if may_be_converted(comment) else comment


def plain_comment(typed: str) -> str:
    """Give a comment as it would come back from the mark sheet."""
    return comment_from_cell(comment_cell(typed))


def is_same_comment(cell: str, comment: str) -> bool:
    """Compare a saved cell with a comment. A code page turns the letters that it lacks into `?`."""
    saved, words = (
        " ".join(plain_comment(comment_from_cell(cell)).split()),
        " ".join(comment.split()),
    )
    if saved == words or len(saved) != len(words):
        return saved == words
    return all(
        new == old or (new == "?" and not old.isascii())
        for new, old in zip(saved, words, strict=True)
    )


def is_respelt_id(typed: str, identifier: str) -> bool:
    """Tell whether a spreadsheet could have made `typed` of an id: 1.23E+15, 100000, 1-Mar."""
    if typed.isdigit() and identifier.isdigit():
        # Excel keeps 15 digits.
        return len(identifier) > 15 and typed[:14] == identifier[:14]
    return may_be_converted(typed) and may_be_converted(identifier)


def loose(identifier: str) -> str:
    """Fold an id so that 007, 7 and 7.0 are equal, since a spreadsheet doesn't tell them apart."""
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", folded(identifier))


def letters(name: str) -> str:
    """Keep a name's letters and digits, which is all that an LMS keeps of it in a file name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", folded(name[:200]))))


def parse_number(text: str) -> float | None:
    """Read a number with a decimal point or a decimal comma."""
    plain = folded(text).replace(",", ".").replace("−", "-")
    return float(plain) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d\d?)?", plain) else None


def number_text(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def in_words(names: list[str], most: int = 8) -> str:
    """List names as in a sentence: a, b and c."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
