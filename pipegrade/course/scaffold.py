"""Files to start from: a whole course, or one small lab."""

from pathlib import Path

from pipegrade.config import CONFIG_NAME
from pipegrade.course.build.course import check_lab_name, source_labs
from pipegrade.course.build.generated_files import GENERATED
from pipegrade.errors import UserError
from pipegrade.files import write_atomically
from pipegrade.lab import bundled_course, read_folder

TEMPLATES = Path(__file__).with_name("templates")


def init_course(folder: Path) -> list[str]:
    """Returns the labs' names. A README, .gitignore or configuration that is there stays."""
    bundled = bundled_course()
    labs = source_labs(bundled)
    files = {
        f"{top}/{lab}/{path}": content
        for lab in labs
        for top in ("source", *GENERATED)
        for path, content in read_folder(bundled / top / lab).items()
    }
    extras = {
        CONFIG_NAME: (bundled / CONFIG_NAME).read_bytes(),
        "README.md": (TEMPLATES / "README.md").read_bytes(),
        ".gitignore": (TEMPLATES / "gitignore").read_bytes(),
        # Git on Windows would change line endings, and every generated file would be stale.
        ".gitattributes": b"* -text\n",
    }
    files |= {path: content for path, content in extras.items() if not (folder / path).exists()}
    _write_new(folder, files)
    return labs


def new_lab(name: str) -> list[str]:
    """Returns the paths written."""
    check_lab_name(name)
    if name.lower() in map(str.lower, source_labs(Path.cwd())):
        raise UserError(f"source/{name} is already there. Choose another name, or move it away.")
    files = {
        path.removesuffix(".txt").replace("LAB_NAME", name): text.replace(
            b"LAB_NAME", name.encode()
        )
        for path, text in read_folder(TEMPLATES / "lab").items()
    }
    files["data/flats.csv"] = _flats()
    files = {f"source/{name}/{path}": content for path, content in sorted(files.items())}
    _write_new(Path(), files)
    return list(files)


def _write_new(folder: Path, files: dict[str, bytes]) -> None:
    """A file that is there with the same content is no obstacle, so a second try can finish."""
    try:
        there = {path for path in files if (folder / path).exists()}
        if clashes := sorted(p for p in there if (folder / p).read_bytes() != files[p]):
            raise UserError(
                f"{folder / clashes[0]} is already there with other content, so nothing was "
                "written. Choose an empty folder."
            )
        for path in files.keys() - there:
            write_atomically(folder / path, files[path])
    except OSError as error:
        raise UserError(f"Can't write in {folder}: {error}. Choose another folder.") from None


def _flats() -> bytes:
    """Invented flats. Rent is in far larger units than what else matters, so scaling pays."""
    import numpy as np
    import pandas as pd

    random, rows = np.random.RandomState(0), 400
    rooms = random.randint(1, 6, rows)
    minutes = random.gamma(4, 3, rows).round()
    heating = random.choice(["district", "electric", "gas"], rows)
    rent = (random.lognormal(6.8, 0.35, rows)).round(-1)
    appeal = (rooms - 3) * 0.9 - (minutes - 12) / 4 - (heating == "electric") - (rent - 950) / 900
    flats = pd.DataFrame(
        {
            "rent": rent.astype(int),
            "rooms": rooms,
            "minutes_to_station": np.where(random.rand(rows) < 0.08, np.nan, minutes),
            "heating": heating,
            "let_in_a_week": (appeal + random.normal(0, 0.5, rows) > -0.3).astype(int),
        }
    )
    return flats.to_csv(index=False, lineterminator="\n", float_format="%g").encode()
