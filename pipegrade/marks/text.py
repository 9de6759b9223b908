"""Making other people's text comparable, and harmless to show."""

import re
import unicodedata

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Besides control codes: marks that reverse the text around them, and lone surrogates.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub("", _COLOUR_CODES.sub("", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} […]"


def sheet_text(text: str) -> str:
    """Never a formula, even where Excel splits the line at semicolons in place of commas."""
    return re.sub(r"(^|; ?)(?=\"*[=+\-@＝＋－＠])", r"\1'", one_line(text))


def folded(text: str) -> str:
    """The same for any letter case, spacing, Unicode form, or apostrophe that marks it as text."""
    return one_line(unicodedata.normalize("NFKC", text)).casefold().removeprefix("'")


def loose(identifier: str) -> str:
    """The same for 007, 7 and 7.0, which a spreadsheet doesn't tell apart."""
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", folded(identifier))


def parse_number(text: str) -> float | None:
    """With a decimal point or a decimal comma."""
    plain = folded(text).replace(",", ".")
    return float(plain) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d\d?)?", plain) else None


def number_text(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")
