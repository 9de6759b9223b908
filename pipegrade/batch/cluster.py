"""A Dask cluster as a pool. Each worker thread lends its order to a job, as a local thread does."""

import asyncio
import logging
import sys
import time
import warnings
from concurrent.futures import Future
from contextlib import suppress

from pipegrade.batch.inputs import grader_versions
from pipegrade.batch.jobs import Jobs, Order, SayOnce
from pipegrade.errors import UserError
from pipegrade.results import Graded, Result
from pipegrade.runner.safety import require_confinement

try:
    import dask.config
    from distributed import Client, KilledWorker, get_worker
except ImportError:
    raise UserError(
        "--scheduler needs Dask, which is an optional extra. In pipegrade's folder, run: "
        'pip install ".[dask]"'
    ) from None

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 30
SURVEY_SECONDS = 1
RESUME = "Then run the same command again; finished results are kept."
NOTICES_TOPIC = "pipegrade"

_jobs = Jobs(lambda notice: get_worker().log_event(NOTICES_TOPIC, notice))
"""Used on workers only."""


def _versions() -> dict[str, str]:
    return {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"} | grader_versions()


def _require_versions(wanted: dict[str, str], found: dict[str, str], worker: str) -> None:
    differences = [
        f"{name} {found.get(name)} (here: {version})"
        for name, version in wanted.items()
        if found.get(name) != version
    ]
    if differences:
        raise UserError(
            f"Version mismatch: the worker {worker} has {', '.join(differences)}, so its scores "
            f"could differ. Install the same versions there and restart it. {RESUME}"
        )


def _grade_on_worker(order: Order, wanted: dict[str, str]) -> Graded:
    # A worker may join and get an order between two surveys.
    _require_versions(wanted, _versions(), get_worker().address)
    require_confinement(
        "Take it off the cluster, or grade with --container in place of --scheduler.",
        machine=f"The worker {get_worker().address}",
    )
    return _jobs.grade(order)


def _close_idle_jobs() -> None:
    _jobs.close_idle()


async def _running_loop() -> asyncio.AbstractEventLoop:
    return asyncio.get_running_loop()


class ClusterPool:
    def __init__(self, address: str, at_most: int | None) -> None:
        self._address, self._at_most = address, at_most
        self._wanted = _versions()
        self._vetted: set[str] = set()
        self._threads, self._surveyed = 0, -float("inf")
        # Dask's own tracebacks and tables would bury our one message.
        for logger in ("distributed", "distributed.client"):
            logging.getLogger(logger).setLevel(logging.CRITICAL + 1)
        dask.config.set(
            {
                "distributed.admin.large-graph-warning-threshold": "1GB",
                "distributed.comm.timeouts.connect": CONNECT_SECONDS,
            }
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise UserError(
                f"Can't reach a Dask scheduler at {address}: {error}. Give the address that "
                "`dask scheduler` printed, such as tcp://HOST:8786, or leave out --scheduler."
            ) from None
        self._loop = self._client.sync(_running_loop)
        say = SayOnce()
        self._client.subscribe_topic(NOTICES_TOPIC, lambda event: say(event[1]))

    def capacity(self) -> int:
        if time.monotonic() - self._surveyed > SURVEY_SECONDS:
            deadline = time.monotonic() + WORKER_WAIT_SECONDS
            while not (threads := self._survey()):
                if time.monotonic() > deadline:
                    raise UserError(
                        f"The scheduler at {self._address} has had no workers for "
                        f"{WORKER_WAIT_SECONDS} seconds. Start some with `dask worker "
                        f"{self._address}`, or wait for queued ones to start. {RESUME}"
                    )
                time.sleep(SURVEY_SECONDS)
            self._threads, self._surveyed = threads, time.monotonic()
        return self._at_most or 2 * self._threads

    def submit(self, order: Order) -> Future[Graded]:
        try:
            task = self._client.submit(_grade_on_worker, order, self._wanted, pure=False)
        except Exception as error:
            raise self._lost(error) from None
        # Not Dask's own executor, which mishandles a worker's death while its result is fetched.
        fetch = self._client.gather(task, asynchronous=True)
        return asyncio.run_coroutine_threadsafe(fetch, self._loop)

    def outcome(self, order: Order, future: Future[Graded]) -> Graded:
        try:
            return future.result()
        except UserError:
            raise
        except Exception as error:
            self._survey()  # Names the cause, if it is a lost scheduler or an unfit worker.
            if isinstance(error, KilledWorker):
                reason = "Each worker that began on this submission died."
                return Graded(Result.unscored(order.lab, order.student, "grader-error", reason))
            cause = str(error).partition(". ")[0] or type(error).__name__
            raise UserError(
                f"The cluster at {self._address} couldn't run a task: {cause}. Check that the "
                f"scheduler and the workers have the same pipegrade and Dask as here. {RESUME}"
            ) from None

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(Exception):  # Whatever stopped the run is the error to show.
                self._client.run(_close_idle_jobs, on_error="ignore")
        self._client.close()

    def _survey(self) -> int:
        """The cluster's threads, after vetting the workers that are new."""
        try:
            threads = self._client.nthreads()
            new = sorted(threads.keys() - self._vetted)
            replies = self._client.run(_versions, workers=new, on_error="return") if new else {}
        except Exception as error:
            raise self._lost(error) from None
        for worker, reply in replies.items():
            if isinstance(reply, dict):
                _require_versions(self._wanted, reply, worker)
                self._vetted.add(worker)
            elif not isinstance(reply, OSError):  # An OSError means that it has just left.
                raise UserError(
                    f"The worker {worker} can't run pipegrade: {reply!r}. Install pipegrade "
                    f"{self._wanted['pipegrade']} there and restart it. {RESUME}"
                )
        return sum(threads.values())

    def _lost(self, error: Exception) -> UserError:
        return UserError(
            f"Lost the scheduler at {self._address}: {error}. Check that it runs. {RESUME}"
        )
