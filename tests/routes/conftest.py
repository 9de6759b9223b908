import pytest

from pipegrade.course.build.course import Source
from pipegrade.lab import bundled_course
from pipegrade.routes.container_engine import ensure_image
from tests.routes.helpers import SMALL_MASTER, answer
from tests.routes.runners import build, building


@pytest.fixture(scope="session")
def grading_image(lab):
    with building() as engine:
        ensure_image(engine, lab)


@pytest.fixture(autouse=True)
def image_for_container_tests(request):
    if request.node.get_closest_marker("container"):
        request.getfixturevalue("grading_image")


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A lab of plain otter tests, with the kinds of question that the bundled labs lack."""
    course = tmp_path_factory.mktemp("small")
    (course / "source/small/data").mkdir(parents=True)
    (course / "source/small/data/numbers.csv").write_text("n\n1\n2\n")
    (course / "source/small/small.py").write_text(SMALL_MASTER)
    return build(Source(course, "small"), course)


@pytest.fixture(scope="session")
def titanic(tmp_path_factory):
    return build(Source(bundled_course(), "titanic"), tmp_path_factory.mktemp("titanic"))


@pytest.fixture
def upload(titanic, tmp_path):
    def write(**cells):
        return titanic.write_class(tmp_path / "class", [answer("s001", **cells)]) / "s001"

    return write
