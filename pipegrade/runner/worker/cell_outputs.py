"""Collecting what cells print and show, as nbformat outputs, up to a limit."""

import base64
import io
from typing import Any

from IPython.core.displaypub import DisplayPublisher

_OVERHEAD = 100
"""What an output costs beside its text, so that a flood of empty ones ends too."""


class Outputs:
    """One cell may use a quarter of the notebook's limit, so a flood leaves room for the rest."""

    def __init__(self, limit: int) -> None:
        self._left, self._share = limit, limit // 4
        self._items: list[dict[str, Any]] = []
        self._used = 0

    @property
    def room(self) -> int:
        return min(self._left, self._share) - self._used

    def write(self, stream: str, text: str) -> None:
        if self.room <= 0:
            return
        if not self._items or self._items[-1].get("name") != stream:
            self._items.append({"output_type": "stream", "name": stream, "text": []})
            self._used += _OVERHEAD
        text = text[: max(self.room, 0)]
        self._items[-1]["text"].append(text)
        self._used += len(text)

    def show(self, data: dict[str, Any]) -> None:
        picture = data.get("image/png")
        if isinstance(picture, bytes):
            picture = base64.b64encode(picture).decode()
        kind, content = (
            ("image/png", picture) if picture else ("text/plain", data.get("text/plain"))
        )
        if isinstance(content, str) and self.room > 0:
            self._used += len(content) + _OVERHEAD
            if self.room >= 0:
                self._items.append(
                    {"output_type": "display_data", "data": {kind: content}, "metadata": {}}
                )

    def error(self, name: str, message: str) -> None:
        if self.room > 0:
            self._used += len(message) + _OVERHEAD
            self._items.append(
                {"output_type": "error", "ename": name, "evalue": message, "traceback": []}
            )

    def take(self) -> list[dict[str, Any]]:
        items = [i | {"text": "".join(i["text"])} if "text" in i else i for i in self._items]
        if self._used and self.room <= 0:
            items.append({"output_type": "stream", "name": "stderr", "text": "[output cut short]"})
        self._left -= min(self._used, self._share)
        self._items, self._used = [], 0
        return items


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, outputs: Outputs) -> None:
        self.name, self._outputs = name, outputs

    def write(self, text: str) -> int:
        self._outputs.write(self.name, str(text))
        return len(text)


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        self.shell.outputs.show(data)

    def clear_output(self, wait: bool = False) -> None:
        """Earlier output is kept: it may explain a mark."""
