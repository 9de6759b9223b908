import pytest

from pipegrade.runner.worker.magics import code_to_read, parse_cell
from pipegrade.runner.worker.names import Piece, assignment_to, bound_in, slice_for


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("%matplotlib inline\nx = 1", 2),
        ("\n\n%%time\nx = 1", 4),
        ("%%writefile helpers.py\nx = 1", 2),
        ("!pip install one \\\n  two\nx = 1", 3),
        ("if True:\n    !ls\nx = 1", 3),
        ("len?\n%time x = 1", 2),
        ("x = !ls", 1),
        ("%ls\nx = (7\n     % 2)", 2),
        ("%ls\r\nx = 1\r\n", 2),
    ],
)
def test_magics_hide_no_assignment_and_move_no_line(source, line):
    assert bound_in(source) == {"x"}
    assert assignment_to("x", source)[0] == line


@pytest.mark.parametrize("broken", ["y = (", "  y\n y", "'''", "\0", "?", "%", "!\\", "\ud800%"])
def test_a_broken_cell_still_shows_what_it_assigns(broken):
    assert "x" in bound_in(f"%ls\nx = 1\n{broken}")


def test_a_syntax_error_beside_a_magic_keeps_its_line():
    with pytest.raises(SyntaxError) as raised:
        parse_cell("!ls \\\n -l\nx = = 1")
    assert raised.value.lineno == 3


def test_a_cell_with_very_many_magics_is_not_read_to_its_end():
    assert code_to_read("!ls\n" * 12_000).endswith("!ls\n")


def sliced(names, pieces, **options):
    return [piece.code for piece in slice_for(names, pieces, **options)]


def test_a_slice_ends_where_a_name_is_bound_anew():
    pieces = [
        Piece("a = 0", set(), {"a"}, {"a"}),
        Piece("a = []", set(), {"a"}, {"a"}),
        Piece("b = 1", set(), {"b"}, {"b"}),
        Piece("a.append(2)", {"a"}, {"a"}),
        Piece("print()", set(), is_always_needed=True),
    ]
    assert sliced(["a"], pieces) == ["a = []", "a.append(2)", "print()"]


def test_only_in_any_order_does_a_piece_need_a_later_one():
    pieces = [Piece("f", {"g"}, {"f"}), Piece("g", {"f"}, {"g"}), Piece("h", set(), {"h"})]
    assert sliced(["f"], pieces) == ["f"]
    assert sliced(["f"], pieces, any_order=True) == ["f", "g"]
