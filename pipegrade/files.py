"""Writing files so that an interruption never leaves half of one."""

import os
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        # Students' text may hold lone surrogates, which UTF-8 can't.
        data = content.encode(errors="replace") if isinstance(content, str) else content
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
