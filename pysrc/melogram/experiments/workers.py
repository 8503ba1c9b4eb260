"""Handing batches of jobs to processes: joblib's on this machine, or those of a dask cluster."""

import pickle
import threading
from collections.abc import Generator, Iterator
from itertools import islice

from melogram import runtime
from melogram.exceptions import MelogramError
from melogram.experiments.jobs import Job, Outcome, code_hash, perform
from melogram.libraries import need_extra

_CONNECT_SECONDS = 20
_DIED = "its worker died, perhaps for want of memory"
_ONE_AT_A_TIME = threading.Lock()


def _lost(batch: list[Job], cause: str) -> list[Outcome]:
    return [Outcome(job.key, None, cause) for job in batch]


def on_cores(batches: list[list[Job]], cores: int) -> Generator[list[Outcome]]:
    """Run batches in local processes, and yield each batch's outcomes as it finishes.

    If a worker dies, the batches that may have been running are retried one job at a time, so that
    only the job that kills its worker fails.
    """
    if cores == 1 or len(batches) == 1:
        yield from (perform(batch, code_hash(), cores) for batch in batches)
        return

    def through(some: list[list[Job]]) -> Iterator[list[Outcome]]:
        calls = [(batch, code_hash()) for batch in some]
        return runtime.in_processes(perform, calls, cores, ordered=False)

    left = {batch[0].key: batch for batch in batches}
    while left:
        try:
            for outcomes in through(list(left.values())):
                del left[outcomes[0].key]
                yield outcomes
        except runtime.WorkerDiedError:
            for job in [job for key in list(islice(left, cores)) for job in left.pop(key)]:
                try:
                    yield from through([[job]])
                except runtime.WorkerDiedError:
                    yield _lost([job], _DIED)


def _in_turn(pickled: bytes, code: str) -> list[Outcome]:
    """Run a pickled batch on a dask worker.

    A lock makes a worker with several threads run one job, and so one Prolog engine, at a time. The
    batch is pickled because dask would otherwise search all its notes for futures.
    """
    with _ONE_AT_A_TIME:
        return perform(pickle.loads(pickled), code)


def on_cluster(batches: list[list[Job]], address: str) -> Generator[list[Outcome]]:
    """Run batches on a dask cluster, and yield each batch's outcomes as it finishes.

    Jobs carry their own notes and grammars, so the workers need no shared file system.
    """
    need_extra("distributed", "dask", "a dask scheduler")
    import cloudpickle
    import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MelogramError(f"cannot reach a dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            runtime.notice("The cluster has no worker yet: waiting for one.")
        unsent, pending = iter(batches), dict[object, list[Job]]()
        finished = distributed.as_completed(loop=client.loop)
        while True:
            # Enough to keep every worker busy, but not the whole corpus in the scheduler at once.
            for batch in islice(unsent, max(4 * len(client.nthreads()) + 16 - len(pending), 0)):
                future = client.submit(_in_turn, cloudpickle.dumps(batch), code_hash(), pure=False)
                pending[future] = batch
                finished.add(future)
            if not pending:
                return
            batch = pending.pop(future := next(finished))
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield _lost(batch, _DIED)
            except Exception as error:
                if future.status != "error":
                    raise MelogramError(f"lost the scheduler at {address}: {error!r}") from None
                yield _lost(batch, f"{type(error).__name__}: {error}")
