"""Two submissions that are alike, and in what."""

from pydantic import BaseModel


class Similarity(BaseModel):
    what: str
    """It says what is alike, such as the comments or one written answer."""
    share: float


class Pair(BaseModel):
    first: str
    second: str
    """These are the ids of the two submissions."""
    similarities: list[Similarity] = []
