import dataclasses
import re
import tomllib
import zipfile
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pipegrade.config import Config
from pipegrade.lab import PACKAGE, find_lab
from pipegrade.routes.autograder import read_source
from pipegrade.routes.package import requirements, shipped, write_autograder_zip

NEVER_IMPORTED = {
    "debugpy",
    "docutils",
    "flask",
    "jedi",
    "jupyterlab-widgets",
    "py-rattler",
    "python-on-whales",
    "sphinx",
    "uv",
    "widgetsnbextension",
}
# otter's Dockerfile adds these and nothing else.
KEPT_BY_OTTER_GRADE = re.compile(r"otter_config.json|run_otter.py|files/.*|tests/.*")


def rewritten(small, lab, target):
    write_autograder_zip(lab, small.zip, target)
    return target


def test_the_zip_holds_the_same_lab(small):
    assert find_lab(str(small.zip)).digest == small.draft.lab.digest


def test_the_zip_is_reproducible(small, tmp_path):
    again = rewritten(small, small.draft.lab, tmp_path / "again.zip")
    assert again.read_bytes() == small.zip.read_bytes()


def test_the_zip_has_runnable_scripts_and_the_package_without_solutions(small):
    with zipfile.ZipFile(small.zip) as archive:
        names = archive.namelist()
        for script in ["setup.sh", "run_autograder"]:
            assert archive.getinfo(script).external_attr >> 16 & 0o111
    assert {"environment.yml", "requirements.txt", "files/pipegrade/lab.py"} <= {*names}
    assert not [name for name in names if re.search("bundled|solutions|__pycache__", name)]


def test_a_courses_further_packages_travel_with_its_zip(small, tmp_path):
    (tmp_path / "autograder").mkdir()
    (tmp_path / "autograder/requirements.extra.txt").write_text("statsmodels==0.14.5\n")
    lab = dataclasses.replace(small.draft.lab, origin=tmp_path)
    from_zip = find_lab(str(rewritten(small, lab, tmp_path / "lab.zip")))
    assert requirements(from_zip)["requirements.extra.txt"] == b"statsmodels==0.14.5\n"


def test_a_courses_environments_and_libraries_travel_with_its_zip(small, tmp_path):
    hub = {"python": "3.12", "libraries": ["pandas==2.3.3"]}
    course = {"libraries": ["patsy==1.0.2"], "environments": {"hub": hub}}
    lab = dataclasses.replace(small.draft.lab, config=Config(pipegrade=course))
    files = requirements(find_lab(str(rewritten(small, lab, tmp_path / "lab.zip"))))
    assert files["requirements.extra.txt"].split() == [b"patsy==1.0.2"]
    assert files["requirements.env.hub.txt"].startswith(b"# Python 3.12\n")
    assert {b"pandas==2.3.3", b"patsy==1.0.2"} <= {*files["requirements.env.hub.txt"].split()}
    assert {b"pandas==2.2.3", b"patsy==1.0.2"} <= {*files["requirements.env.colab.txt"].split()}


def test_an_image_built_by_hand_has_the_same_colab_environment(small):
    pins = (PACKAGE / "runner/environments/colab.txt").read_bytes()
    assert requirements(small.draft.lab)["requirements.env.colab.txt"] == pins


def test_what_otter_grade_keeps_is_the_whole_lab(small, tmp_path):
    config = Config.model_validate({"pipegrade": {"limits": {"file_mb": 7}}})
    lab = dataclasses.replace(small.draft.lab, config=config)
    with zipfile.ZipFile(rewritten(small, lab, tmp_path / "lab.zip")) as archive:
        archive.extractall(
            tmp_path / "source", filter(KEPT_BY_OTTER_GRADE.match, archive.namelist())
        )
    (tmp_path / "source/otter_config.json").write_text('{"seed": 42}')
    read = read_source(tmp_path / "source")
    assert (read.tests, read.files, read.release) == (lab.tests, lab.files, lab.release)
    assert read.config == config.with_settings(lab.manifest.settings)


def needed(wanted, found):
    for requirement in map(Requirement, wanted):
        name = canonicalize_name(requirement.name)
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and name not in found.keys() | NEVER_IMPORTED:
            found[name] = metadata.version(name)
            needed(metadata.requires(name) or [], found)
    return found


def test_the_image_pins_what_pipegrade_needs_at_the_versions_tested_here():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    text = shipped("requirements.txt")["requirements.txt"].decode()
    lines = [Requirement(line) for line in text.splitlines() if not line.startswith("#")]
    applying = [pin for pin in lines if pin.marker is None or pin.marker.evaluate()]
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in applying}
    assert pins == needed(project["dependencies"], {})
