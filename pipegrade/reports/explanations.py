"""Each finding code has a general explanation. Run as a module, this prints docs/findings.md."""

import sys
import textwrap
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pipegrade.results import Finding

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
ABOUT_EXAMPLES: str = _DATA["about"]


@dataclass(frozen=True)
class Explanation:
    title: str
    explanation: str
    wrong: str
    right: str


EXPLANATIONS = {
    name: Explanation(**_DATA["codes"].get(entry.get("same_as"), entry))
    for name, entry in _DATA["codes"].items()
}
"""The keys are `code` or `code/kind`."""


def explanation_of(finding: Finding) -> Explanation | None:
    """An instructor's own code has no explanation, and an unknown kind has that of its code."""
    return EXPLANATIONS.get(f"{finding.code}/{finding.kind}") or EXPLANATIONS.get(finding.code)


def example_markdown(entry: Explanation) -> str:
    return f"Wrong:\n\n```python\n{entry.wrong}\n```\n\nRight:\n\n```python\n{entry.right}\n```"


def reference_page() -> str:
    codes = sorted(name for name in EXPLANATIONS if "/" not in name)
    parts = [
        "<!-- Generated from pipegrade/reports/explanations.toml. Edit that file. -->",
        "# Finding codes",
        _wrapped(f"Each finding carries one of these codes. {ABOUT_EXAMPLES} {_DATA['columns']}"),
        "| Code | Meaning |\n|---|---|\n"
        + "\n".join(f"| [{code}](#{code}) | {EXPLANATIONS[code].title} |" for code in codes),
    ]
    for name, entry in EXPLANATIONS.items():
        code, _, kind = name.partition("/")
        heading = f"### {code}: {kind}" if kind else f"## {code}"
        if same := _DATA["codes"][name].get("same_as"):
            parts += [heading, f"See [{same}](#{same})."]
            continue
        text = _wrapped(f"**{entry.title}.** {entry.explanation}")
        parts += [heading, text, example_markdown(entry)]
    return "\n\n".join(parts) + "\n"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 110, break_on_hyphens=False)


if __name__ == "__main__":
    sys.stdout.buffer.write(reference_page().encode())
