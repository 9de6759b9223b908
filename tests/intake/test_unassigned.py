import pytest

from pipegrade.errors import UserError
from pipegrade.intake.unassigned import find_work
from tests.intake.helpers import DATA, WORKED, tarred, write_tree, zipped

PROJECT = {
    "work/a.ipynb": WORKED,
    "work/.ipynb_checkpoints/a-checkpoint.ipynb": WORKED,
    "work/b.py": b"import helper\n",
    "work/helper.py": b"x = 1\n",
    "work/unused.csv": b"",
    "work/data/trees.csv": DATA,
    "cut.ipynb": WORKED[:500],
}


def found_in(path):
    return {found.name.removeprefix(f"{path}/"): found for found in find_work([path])}


@pytest.mark.parametrize("given", ["folder", "a.zip", "a.tar.gz"])
def test_each_notebook_and_script_comes_with_the_files_that_it_names(tmp_path, given):
    write_tree(tmp_path / "folder", PROJECT)
    write_tree(tmp_path, {"a.zip": zipped(PROJECT), "a.tar.gz": tarred(PROJECT, "gz")})
    found = found_in(tmp_path / given)
    assert sorted(found) == ["cut.ipynb", "work/a.ipynb", "work/b.py", "work/helper.py"]
    assert found["work/a.ipynb"].submission.files == {"data/trees.csv": DATA}
    assert list(found["work/b.py"].submission.files) == ["helper.py"]
    assert "truncated" in found["cut.ipynb"].problem


def test_in_a_download_a_student_has_only_their_own_files(tmp_path):
    files = {
        "a_101_9001_x.ipynb": WORKED,
        "a_101_9002_trees.csv": DATA,
        "b_102_9003_x.zip": zipped({"x.ipynb": WORKED}),
    }
    found = found_in(write_tree(tmp_path, files))
    assert {name: list(each.submission.files) for name, each in found.items()} == {
        "a_101_9001_x.ipynb": ["trees.csv"],
        "b_102_9003_x.zip/x.ipynb": [],
    }


WANTS_ALL = b"import bob, helper\nopen('../bob/notes.txt'), read_csv('data.csv'), open('bob.csv')\n"
BOB = {"bob/notes.txt": b"his", "bob/data.csv": b"his", "bob/bob.py": b"", "bob/helper.py": b""}


def files_of_alice(*paths):
    [files] = [found.submission.files for found in find_work(paths) if "alice.py" in found.name]
    return files


@pytest.mark.parametrize("given", ["class", "a.zip", "a.tar.gz", "class/week/alice/alice.py"])
def test_nobody_gets_a_classmates_file(tmp_path, given):
    files = {"alice/alice.py": WANTS_ALL, "alice/helper.py": b"# hers", "bob.csv": b"", **BOB}
    files = {f"week/{name}": content for name, content in files.items()}
    write_tree(tmp_path / "class", files)
    write_tree(tmp_path, {"a.zip": zipped(files), "a.tar.gz": tarred(files, "gz")})
    assert files_of_alice(tmp_path / given) == {"helper.py": b"# hers"}


def test_a_folder_without_code_is_a_classmates_too(tmp_path):
    write_tree(tmp_path, {"alice/alice.py": WANTS_ALL, "bob/notes.txt": b"", "bob/data.csv": b""})
    assert files_of_alice(tmp_path) == {}


def test_students_archives_in_a_classs_archive_stay_apart(tmp_path):
    inner = {"s1.zip": zipped({"alice.py": WANTS_ALL}), "s2.zip": zipped(BOB | {"data.csv": b""})}
    write_tree(tmp_path, {"a.zip": zipped(inner), "a.tar.gz": tarred(inner, "gz")})
    assert files_of_alice(tmp_path / "a.zip") == files_of_alice(tmp_path / "a.tar.gz") == {}


@pytest.mark.parametrize("given", [["."], ["alice.py", "bob.py"]])
def test_loose_scripts_share_only_the_tables_that_are_nobodys(tmp_path, given):
    files = {"alice.py": WANTS_ALL, "bob.py": b"", "bob.csv": b"his", "data.csv": DATA}
    write_tree(tmp_path, files | {"carol/notes.txt": b"hers", "carol/work.py": b""})
    assert files_of_alice(*(tmp_path / name for name in given)) == {"data.csv": DATA}


def test_one_file_of_an_unpacked_download_has_only_its_students_files(tmp_path):
    files = {"a_101_9001_alice.py": WANTS_ALL, "a_101_9002_helper.py": b"# hers"}
    write_tree(tmp_path, files | {"b_102_9003_data.csv": b"his", "b_102_9004_bob.py": b""})
    assert files_of_alice(tmp_path / "a_101_9001_alice.py") == {"helper.py": b"# hers"}


@pytest.mark.parametrize("given", [".", "notebooks/alice.py"])
def test_the_folders_of_one_project_belong_together(tmp_path, given):
    files = {"notebooks/alice.py": WANTS_ALL, "src/helper.py": b"'more.csv'", "more.csv": b""}
    write_tree(tmp_path, files | {"data/raw/data.csv": DATA})
    expected = ["data.csv", "helper.py", "more.csv", "src/helper.py"]
    assert sorted(files_of_alice(tmp_path / given)) == expected


def test_a_module_does_not_hide_the_package_of_the_same_name(tmp_path):
    write_tree(tmp_path, {"notebooks/alice.py": b"import src.src", "src/src.py": b""})
    assert list(files_of_alice(tmp_path)) == ["src/src.py"]


def test_a_script_may_import_its_own_folder_as_a_package(tmp_path):
    write_tree(tmp_path, {"part1/alice.py": b"from part1 import net", "part1/net.py": b""})
    [found] = find_work([tmp_path / "part1" / "alice.py"])
    assert "part1/net.py" in found.submission.files


def test_a_script_deep_in_a_package_may_import_the_modules_beside_it(tmp_path):
    code = b"from src.models.net import build"
    write_tree(tmp_path, {"src/models/alice.py": code, "src/models/net.py": b""})
    assert "src/models/net.py" in files_of_alice(tmp_path)


def test_a_single_file(tmp_path):
    [found] = find_work([write_tree(tmp_path, {"work": WORKED}) / "work"])
    assert (found.name, len(found.submission.cells)) == (str(tmp_path / "work"), 13)
    with pytest.raises(UserError, match="There is no"):
        list(find_work([tmp_path / "absent.ipynb"]))
