"""Bytes to text."""

import json
import re


def decode(content: bytes) -> str:
    """In whatever encoding an editor saved it."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        text = content.decode(_legacy_encoding(content), errors="replace")
    return text.lstrip("\ufeff")


def tidy(text: str) -> str:
    """With Unix line ends, and without lone surrogates, which JSON can hold and UTF-8 can't."""
    return re.sub(r"\r\r?\n|\r", "\n", text).encode(errors="replace").decode()


def _legacy_encoding(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # The ASCII of code and outputs would drown the few lines that tell encodings apart.
    sample = b"\n".join(line for line in content.splitlines() if not line.isascii())
    guesses = from_bytes(sample[:20_000], preemptive_behaviour=False)
    best = guesses.best()
    western = (guess for guess in guesses if "cp1252" in guess.could_be_from_charset)
    if best is None or any(guess.chaos <= best.chaos for guess in western):
        return "cp1252"
    return best.encoding
