import contextlib

from pipegrade.config import Limits
from pipegrade.seam.process import Terms
from pipegrade.seam.run import Run

DATA = {"data/table.csv": b"a,b\n1,2\n3,4\n"}


@contextlib.contextmanager
def running(*cells, files=None, secrets=(), confine=True, **limits):
    terms = Terms(Limits(**limits), 42, list(DATA), list(secrets), confine)
    run = Run(list(enumerate(cells, 1)), (files or {}) | DATA, terms)
    try:
        run.advance(len(cells))
        yield run
    finally:
        run.close()


def value(run, name):
    return run.ask("value", {"route": (name, ())})


def errors(run):
    return [error.summary for _, error in run.errors()]


def printed(run, cell):
    return "".join(getattr(output, "text", "") for output in run.reports[cell].outputs)
