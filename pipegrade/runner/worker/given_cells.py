"""Where a student's version of a given cell fails, the handout's version supplies its names."""

import ast
import contextlib
import copy
import io
from collections.abc import Callable
from typing import Any

from pipegrade.runner.worker.names import bound_names
from pipegrade.runner.worker.recorder.rewriting import Rewriter


class GivenCell:
    def __init__(
        self, handout: str, names: list[str], namespace: dict[str, Any], note: Callable[[str], None]
    ) -> None:
        """`names` are those that the handout's version binds and the notebook uses."""
        self.names, self._handout, self._lines = set(names), ast.parse(handout), handout.split("\n")
        self._namespace, self._before, self._note = namespace, dict(namespace), note

    @property
    def missing(self) -> set[str]:
        return self.names - self._namespace.keys()

    def mend(self, failed: ast.stmt, execute: Callable[[ast.stmt], None]) -> None:
        """Supply at once what the statement was to bind, since the rest of the cell may use it."""
        wanted = {
            name
            for name in self.names & bound_names(failed)
            if self._namespace.get(name) is self._before.get(name)
        }
        if (wanted or self.missing) and (retry := self._with_the_handouts_file(failed)):
            with contextlib.suppress(Exception):
                execute(retry)
                self._note("Your path to the data failed here, so the handout's path was used.")
                return
        self.supply(wanted)

    def supply(self, names: set[str]) -> None:
        if not names:
            return
        scope = dict(self._namespace)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                tree = Rewriter(None, "the handout", self._lines).visit(
                    copy.deepcopy(self._handout)
                )
                exec(compile(tree, "<handout>", "exec"), scope)
        except Exception:
            return
        self._namespace.update({name: scope[name] for name in names & scope.keys()})
        listed = ", ".join(f"`{name}`" for name in sorted(names))
        self._note(f"Your version of this cell did not define {listed} here, so the handout's did.")

    def _with_the_handouts_file(self, failed: ast.stmt) -> ast.stmt | None:
        """Keep the student's own options, and whatever the statement does with the table."""
        retry = copy.deepcopy(failed)
        match _reading_calls(retry), _reading_calls(self._handout):
            case [theirs], [ours] if isinstance(retry, ast.Assign):
                theirs.args[0] = copy.deepcopy(ours.args[0])
                for node in ast.walk(theirs.args[0]):
                    ast.copy_location(node, theirs)
                return retry
        return None


def _reading_calls(code: ast.AST) -> list[ast.Call]:
    return [
        node
        for node in ast.walk(code)
        if isinstance(node, ast.Call) and node.args and getattr(node.func, "attr", "") == "read_csv"
    ]
