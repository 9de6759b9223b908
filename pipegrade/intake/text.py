"""Bytes to text."""

import json
import re
from itertools import islice


def decode(content: bytes) -> str:
    """In whatever encoding an editor saved it."""
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding, errors="strict" if encoding == "utf-8" else "replace")
    except UnicodeDecodeError:
        text = content.decode(legacy_encoding(content), errors="replace")
    return text.lstrip("\ufeff")


def tidy(text: str) -> str:
    """With Unix line ends, and without lone surrogates, which JSON can hold and UTF-8 can't."""
    lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return lines.encode(errors="replace").decode()


def legacy_encoding(content: bytes) -> str:
    # Other scripts come in runs of such bytes. A few lone accents would be taken for Big5.
    if not re.search(rb"[\x80-\xff]{4}", content):
        return "cp1252"
    from charset_normalizer import from_bytes

    # The ASCII of code and outputs would drown the few lines that tell encodings apart.
    lines = islice(re.finditer(rb"[\x80-\xff][^\n]*", content), 200)
    guesses = from_bytes(b"\n".join(line[0] for line in lines), preemptive_behaviour=False)
    best = guesses.best()
    western = (guess for guess in guesses if "cp1252" in guess.could_be_from_charset)
    if best is None or any(guess.chaos <= best.chaos for guess in western):
        return "cp1252"
    return best.encoding
