import pytest
from IPython.core.inputtransformer2 import TransformerManager

from pipegrade.runner.worker.magics import code_to_run


@pytest.mark.parametrize(
    "above",
    [
        "\n\n",
        "%%time\n",
        "# a comment\n%%capture\n",
        "%matplotlib inline\n",
        "!pip install \\\n    pandas \\\n    numpy\n",
    ],
)
def test_code_keeps_its_line_below_a_magic(above):
    code = code_to_run(above + "x = 1", TransformerManager().transform_cell)
    assert code.split("\n").index("x = 1") == above.count("\n")
    compile(code, "cell", "exec")


def test_only_comments_above_a_cell_magic_are_dropped():
    assert code_to_run("# a comment\nx = 1", lambda code: code) == "# a comment\nx = 1"
