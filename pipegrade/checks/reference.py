"""Run as a module, this prints the reference of docs/checks.md from the checks' docstrings."""

import inspect
import re
import sys
import textwrap
from collections.abc import Callable
from itertools import groupby

from pipegrade import checks


def reference() -> str:
    """Give an index with a line for each module of checks, and then an entry for each check."""
    public = [getattr(checks, name) for name in checks.__all__ if name.islower()]
    public.sort(key=lambda check: (check.__module__, check.__code__.co_firstlineno))
    index = []
    for _, group in groupby(public, lambda check: check.__module__):
        links = [f"[`{check.__name__}`](#{check.__name__})" for check in group]
        index.append(f"- {', '.join(links)}")
    return "\n\n".join(["## Reference", "\n".join(index), *map(_entry, public)]) + "\n"


def _entry(check: Callable[..., None]) -> str:
    text, _, example = (inspect.getdoc(check) or "").partition("Example:\n")
    text = re.sub(
        r"(?ms)^Codes?: .*",
        lambda codes: re.sub(r"`([a-z0-9-]+)`", r"[`\1`](findings.md#\1)", codes[0]),
        text.strip(),
    )
    code = textwrap.dedent(example).strip()
    paragraph = text.replace("\n\n", "\n")
    return f"### {check.__name__}\n\n`{_signature(check)}`: {paragraph}\n\n```python\n{code}\n```"


def _signature(check: Callable[..., None]) -> str:
    """Leave out the types, and the text of a default hint."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(check).parameters.values()
    ]
    written = f"{check.__name__}{inspect.Signature(parameters)}"
    return re.sub(r"""='[^']{30,}'|="[^"]{30,}\"""", "=...", written)


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
