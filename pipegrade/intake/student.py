"""Who handed a submission in, as far as the download tells."""

from pydantic import BaseModel


class Student(BaseModel):
    id: str
    """Unique in the class even ignoring case, and safe as a folder's name."""
    name: str = ""
    email: str = ""
    lms_id: str = ""
    """The id as the download has it."""
    late: bool | None = None
    """None where the download doesn't say."""
    submitted_at: str = ""
    files: list[str] = []
    """The student's files that were read, by path in the download."""
    notes: list[str] = []
    review: list[str] = []
    """Why a person should look."""
    partners: list[str] = []
    """The ids of those who share this submission."""
