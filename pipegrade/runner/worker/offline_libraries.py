"""Lets audited code use installed libraries that expect a network or a browser."""

import importlib
from collections.abc import Callable
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_adapted: set[str] = set()


def adapt(library: str, on_use: Callable[[str], None]) -> None:
    """Call this when student code has imported a library, and before it uses it."""
    if library in _adapted:
        return
    _adapted.add(library)
    if library == "nltk":
        _replace_nltk_data(on_use)
    elif library == "plotly":
        _set("plotly.io", show=_do_nothing)
        _set("plotly.offline", plot=_do_nothing, iplot=_do_nothing, init_notebook_mode=_do_nothing)


def _replace_nltk_data(on_use: Callable[[str], None]) -> None:
    """These work on one text at a time, so simpler ones neither make a leak nor hide one."""
    import nltk

    def stop_words(*_: Any, **__: Any) -> list[str]:
        on_use("nltk's data")
        return sorted(ENGLISH_STOP_WORDS)

    def sentence_splitter(*_: Any, **__: Any) -> Any:
        on_use("nltk's data")
        return nltk.PunktSentenceTokenizer()

    def lemmatize(_: Any, word: str, *__: Any, **___: Any) -> str:
        on_use("nltk's data")
        return word

    nltk.download = lambda *_, **__: True
    nltk.WordNetLemmatizer.lemmatize = lemmatize
    vars(nltk.corpus.stopwords)["words"] = stop_words
    _set("nltk.tokenize", _get_punkt_tokenizer=sentence_splitter)


def _set(module: str, **values: Any) -> None:
    vars(importlib.import_module(module)).update(values)


def _do_nothing(*_: Any, **__: Any) -> None:
    pass
