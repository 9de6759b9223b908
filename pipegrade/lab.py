"""A built lab: all that grading needs, in memory, so that it can travel to another machine."""

import contextlib
import json
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from pipegrade.config import CONFIG_NAME, Config, parse_config
from pipegrade.digest import digest
from pipegrade.errors import UserError

PACKAGE = Path(__file__).resolve().parent
MANIFEST_NAME = "lab.json"
SOURCES_NAME = "sources.json"
PACKED_RELEASE = "release.ipynb"


class Question(BaseModel):
    name: str
    points: float
    manual: bool = False
    prompt: str = ""
    """Markdown, so that a TA can read it beside the answers."""
    solution: str = ""
    """The model answer, as Markdown. It is why students must never get the manifest."""
    title: str = ""
    """The heading that it stands under, such as `Step 7: one object`, if it has its own."""

    @property
    def label(self) -> str:
        """What people call the question."""
        return self.title or self.name


class Manifest(BaseModel):
    """`autograder/<lab>/lab.json`. Questions are in the notebook's order."""

    format: Literal[1] = 1
    name: str
    title: str
    questions: list[Question]
    hidden_files: list[str] = []
    """The paths of the files that only tests get."""
    settings: dict[str, Any] = Field(
        default={}, validation_alias=AliasChoices("settings", "seeding")
    )
    """The master's grading settings, such as `seed`, which win over the course's configuration."""

    def as_json(self) -> str:
        """Fields that an older build didn't write stay out, so that its digest stays the same."""
        return self.model_dump_json(indent=2, exclude_unset=True)


@dataclass(frozen=True)
class Lab:
    manifest: Manifest
    tests: dict[str, str]
    """The source of each autograded question's otter test file."""
    files: dict[str, bytes]
    """What lies beside the notebook, by relative path: `data/titanic.csv`."""
    release: str
    """The notebook as handed out, as JSON."""
    config: Config
    origin: Path | None = None
    """The course folder or zip that it came from, which student code must not read."""
    hidden_files: dict[str, bytes] = field(default_factory=dict)
    """Like `files`, but only tests can read them."""
    shows_public_tests: bool = True
    """False where nobody reads what public tests say, so that those without points needn't run."""

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def autograded(self) -> list[Question]:
        return [question for question in self.manifest.questions if not question.manual]

    @property
    def written(self) -> list[Question]:
        return [question for question in self.manifest.questions if question.manual]

    def packed(self) -> dict[str, bytes]:
        """The lab as it lies in an autograder zip; `unpack_lab` reads it back."""
        return {
            MANIFEST_NAME: self.manifest.as_json().encode(),
            CONFIG_NAME: self.config.model_dump_json(indent=2).encode(),
            PACKED_RELEASE: self.release.encode(),
            **{f"tests/{name}.py": source.encode() for name, source in self.tests.items()},
            **{f"files/{path}": content for path, content in self.files.items()},
            **{f"files/{path}": content for path, content in self.hidden_files.items()},
        }

    @cached_property
    def digest(self) -> str:
        """Changes whenever the tests, the data, the release or the configuration do."""
        return digest(self.packed())


def bundled_course() -> Path:
    """Inside the package when installed from a wheel; around it in a checkout."""
    return PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


def built_labs(course: Path) -> list[str]:
    return sorted(path.parent.name for path in course.glob(f"autograder/*/{MANIFEST_NAME}"))


def source_digests(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    """Git may change line ends, and a run a notebook's outputs, so neither counts."""
    digests = {}
    for path in sorted(path for path in paths if (folder / path).is_file()):
        content = (folder / path).read_bytes().replace(b"\r", b"")
        if path.endswith(".ipynb"):
            with contextlib.suppress(ValueError, LookupError, TypeError):
                cells = json.loads(content)["cells"]
                kept = [("".join(cell["source"]), cell["metadata"].get("tags")) for cell in cells]
                content = json.dumps(kept).encode()
        digests[path] = digest({path: content})
    return digests


def outdated_warning(lab: Lab) -> str | None:
    """Say so if the lab's master or data have changed since it was built."""
    if lab.origin is None:
        return None
    folder = lab.origin / "source" / lab.name
    try:
        built = json.loads((lab.origin / "autograder" / lab.name / SOURCES_NAME).read_bytes())
    except (OSError, ValueError):  # a zip, or a lab that an earlier release built
        return None
    now = source_digests(folder, built)
    changed = [path for path in built if now.get(path) != built[path]]
    if not changed or not folder.is_dir():
        return None
    return (
        f"source/{lab.name}/{changed[0]} has changed since the lab was built, and grading uses the "
        f"build. To grade with the change, first run: pipegrade build {lab.name}"
    )


def course_config(course: Path) -> Config:
    path = course / CONFIG_NAME
    return parse_config(path.read_bytes(), str(path)) if path.is_file() else Config()


def find_lab(name: str) -> Lab:
    """An autograder zip, a lab of the course in the current folder, or else a bundled lab."""
    here = Path.cwd()
    if name.lower().endswith(".zip"):
        return _read_zip(Path(name))
    if name in built_labs(here):
        return read_lab(here, name)
    if (here / "source" / name).is_dir():
        raise UserError(f"The lab {name} isn't built yet. Run: pipegrade build {name}")
    if name in built_labs(bundled_course()):
        return read_lab(bundled_course(), name, settings_from=here)
    known = ", ".join(sorted({*built_labs(here), *built_labs(bundled_course())}))
    raise UserError(f"There is no lab named {name!r}. Give an autograder zip, or one of: {known}.")


def read_lab(course: Path, name: str, settings_from: Path | None = None) -> Lab:
    """A configuration file in `settings_from` wins over the course's own."""
    release = read_folder(course / "release" / name)
    packed = read_folder(course / "autograder" / name)
    if f"{name}.ipynb" in release:
        packed[PACKED_RELEASE] = release.pop(f"{name}.ipynb")
    for path, content in release.items():
        if path.split("/")[0] != "tests":
            packed.setdefault(f"files/{path}", content)
    if settings_from is not None and (settings_from / CONFIG_NAME).is_file():
        config = course_config(settings_from)
    else:
        config = course_config(course)
    return unpack_lab(packed | {CONFIG_NAME: config.model_dump_json().encode()}, course)


def _packed_files(packed: dict[str, bytes]) -> dict[str, bytes]:
    files = {}
    for path, content in packed.items():
        # A zip carries our own source there, the one place that stock otter keeps.
        if path.startswith("files/") and not path.startswith("files/pipegrade/"):
            files[path.removeprefix("files/")] = content
    return files


def unpack_lab(packed: dict[str, bytes], origin: Path) -> Lab:
    try:
        manifest = Manifest.model_validate_json(packed[MANIFEST_NAME])
        autograded = [question for question in manifest.questions if not question.manual]
        files = _packed_files(packed)
        hidden_files = {path: files.pop(path) for path in manifest.hidden_files}
        config = parse_config(packed[CONFIG_NAME], f"{origin}: {CONFIG_NAME}")
        config = config.with_settings(manifest.settings)
        points = config.scaled({question.name: question.points for question in autograded})
        for question in manifest.questions:
            question.points = points.get(question.name, question.points)
        tests = {}
        for question in autograded:
            tests[question.name] = packed[f"tests/{question.name}.py"].decode()
        return Lab(
            manifest=manifest,
            tests=tests,
            files=files,
            release=packed[PACKED_RELEASE].decode(),
            config=config,
            origin=origin.resolve(),
            hidden_files=hidden_files,
        )
    except KeyError as error:
        problem = f"it has no {error.args[0]}"
    except ValidationError:
        problem = f"its {MANIFEST_NAME} is damaged or from a newer pipegrade"
    raise UserError(f"The lab in {origin} can't be used: {problem}. Run `pipegrade build` again.")


def read_folder(folder: Path) -> dict[str, bytes]:
    """Every file by relative path, without what running a notebook leaves behind."""
    files = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        if path.is_file() and not is_hidden and "__pycache__" not in relative.parts:
            files[relative.as_posix()] = path.read_bytes()
    return files


def _read_zip(path: Path) -> Lab:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            return unpack_lab({name: archive.read(name) for name in names}, path)
    except (OSError, zipfile.BadZipFile) as error:
        raise UserError(
            f"Can't open {path}: {error}. Give a dist/<lab>-autograder.zip from `pipegrade build`."
        ) from None
