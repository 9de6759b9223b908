"""Lets audited code use installed libraries that expect a network, a browser or much time."""

import importlib
import io
from collections.abc import Callable
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from pipegrade.runner.worker import stand_ins

_MOST_TRIALS = 4
_adapted: set[str] = set()


def adapt(library: str, on_use: Callable[[str], None]) -> None:
    """Call this when student code has imported a library, and before it uses it."""
    if library in _adapted:
        return
    _adapted.add(library)
    if library == "nltk":
        _replace_nltk_data(on_use)
    elif library == "requests":
        _download_given_files()
    elif library == "optuna":
        _shorten_studies()
    elif library == "imblearn":
        sampler = importlib.import_module("imblearn.base").BaseSampler
        sampler.fit_sample = property(lambda self: self.fit_resample)  # its earlier name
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

    def sentiment_analyzer(*_: Any, **__: Any) -> Any:
        on_use("nltk's data")
        vader = importlib.import_module("vaderSentiment.vaderSentiment")
        return vader.SentimentIntensityAnalyzer()

    def tag_as_nouns(words: list[str], *_: Any, **__: Any) -> list[tuple[str, str]]:
        on_use("nltk's data")
        return [(word, "NN") for word in words]

    for module in ("nltk", "nltk.tag"):
        _set(module, pos_tag=tag_as_nouns)
    for module in ("nltk.sentiment", "nltk.sentiment.vader"):
        _set(module, SentimentIntensityAnalyzer=sentiment_analyzer)
    vars(nltk.corpus.wordnet).update(NOUN="n", VERB="v", ADJ="a", ADV="r")
    nltk.download = lambda *_, **__: True
    nltk.WordNetLemmatizer.lemmatize = lemmatize
    vars(nltk.corpus.stopwords)["words"] = stop_words
    _set("nltk.tokenize", _get_punkt_tokenizer=sentence_splitter)


def _shorten_studies() -> None:
    """A few trials show what a study chooses by. Their settings are the same in every run."""
    optuna = importlib.import_module("optuna")
    optimize = optuna.Study.optimize

    def optimize_briefly(study: Any, func: Any, *_: Any, **__: Any) -> None:
        study.sampler = optuna.samplers.RandomSampler(seed=0)
        optimize(study, func, n_trials=_MOST_TRIALS)

    optuna.Study.optimize = optimize_briefly


def _download_given_files() -> None:
    requests = importlib.import_module("requests")

    def send(_: Any, request: Any, **__: Any) -> Any:
        given = stand_ins.file_for(request.url)
        if given is None:
            raise ConnectionError(f"{request.url} needs the network")
        response = requests.Response()
        response.status_code, response.raw = 200, io.BytesIO(given.read_bytes())
        return response

    requests.Session.send = send


def _set(module: str, **values: Any) -> None:
    vars(importlib.import_module(module)).update(values)


def _do_nothing(*_: Any, **__: Any) -> None:
    pass
