"""Keeping libraries that are slow to import out of processes that don't need them."""

import importlib.util
import sys
from typing import Any


def skip_iri_grammar() -> None:
    """jsonschema compiles it on import, in two seconds, for a format that no notebook has."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def import_otter_lazily() -> None:
    """A judge needs only `otter.test_files`, but `otter` imports nbconvert and ipywidgets too.

    The package's own code runs once something asks for one of its names.
    """
    if "otter" in sys.modules:
        return
    spec: Any = importlib.util.find_spec("otter")
    otter = sys.modules["otter"] = importlib.util.module_from_spec(spec)

    def finish_import(name: str) -> Any:
        del vars(otter)["__getattr__"]
        spec.loader.exec_module(otter)
        return getattr(otter, name)

    vars(otter)["__getattr__"] = finish_import
