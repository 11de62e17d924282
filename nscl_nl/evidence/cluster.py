"""Perception spread over a Ray cluster. Each node needs this package, and the photos under the same paths."""

import logging
import os
import pickle
import socket
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from nscl_nl.errors import UserError
from nscl_nl.evidence.perceiver import Job, Outcome, Perceiver
from nscl_nl.media.formats import split_moment
from nscl_nl.media.photo import UnreadablePhoto, content_key
from nscl_nl.perception.settings import Perception
from nscl_nl.scene import Profile

ROUND = 20_000  # photos in one dataset, which bounds the list that is held; workers load their models once a round
BATCH_PER_CORE = 4
ATTEMPTS = 4  # at a batch whose worker dies; then the run stops, as it would if a photo crashed a local one
CONNECT_SECONDS = 10


class _Worker:
    def __init__(self, perception: Perception, cores: int) -> None:
        self._perceiver = Perceiver(perception, many=True, cores=cores)

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[bytes]]:
        sent = [pickle.loads(packed) for packed in batch["job"]]
        keys = {job.path: key for job, key in sent}
        found = self._perceiver.outcomes(job for job, _ in sent)
        return {"result": [pickle.dumps((path, _checked(path, keys[path], outcome))) for path, outcome in found]}


def _key(path: Path) -> bytes | None:
    try:
        return content_key(split_moment(path)[0])
    except OSError:
        return None


def _checked(path: Path, key: bytes | None, outcome: Outcome) -> Outcome:
    """Another machine may have another file at a path, or none."""
    if _key(path) == key:
        return outcome
    return UnreadablePhoto(path, "a node of the cluster does not see this file at this path", lasting=False)


def _profile(perception: Perception) -> Profile:
    return Perceiver(perception).profile


def _connected(address: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray.data
    except ImportError:
        raise UserError("Ray is not installed; run `pip install 'nscl-nl[ray]'`") from None
    unreachable = UserError(f"Cannot reach Ray at {address}; give HOST:PORT of a running cluster, or auto")
    if address != "auto":  # Ray would try a wrong address for minutes, and "local" would open a new cluster's ports
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except (OSError, ValueError, OverflowError) as error:
            raise unreachable from error
    try:
        ray.init(address, ignore_reinit_error=True, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        if address == "auto" and isinstance(error, ConnectionError):
            raise unreachable from error
        # Ray's own words say whether the versions differ, or this machine is not one of the cluster's nodes.
        raise UserError(f"Ray at {address} would not take this process: {' '.join(str(error).split())}") from error
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True  # so that photos get the ids that a local run gives them
    context.enable_progress_bars = context.print_on_execution_start = False
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # no other way limits the retries
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    return ray


class Cluster:
    def __init__(self, perception: Perception, address: str) -> None:
        self._perception, self._ray = perception, _connected(address)

    def _failure(self, error: Exception) -> UserError:
        cause = str(error.__cause__ or error).strip().splitlines() or [type(error).__name__]
        return UserError(f"The Ray cluster failed: {cause[-1]}; finished work is saved")

    @cached_property
    def profile(self) -> Profile:
        try:
            return self._ray.get(self._ray.remote(_profile).remote(self._perception))
        except self._ray.exceptions.RayError as error:
            raise self._failure(error) from error

    def outcomes(self, jobs: Iterable[Job]) -> Iterator[tuple[Path, Outcome]]:
        waiting = iter(jobs)
        while rows := [{"job": pickle.dumps((job, _key(job.path)))} for job in islice(waiting, ROUND)]:
            try:
                yield from (pickle.loads(row["result"]) for row in self._dataset(rows).iter_rows())
            except (self._ray.exceptions.RayError, self._ray.data.exceptions.SystemException) as error:
                raise self._failure(error) from error

    def _dataset(self, jobs: list[dict[str, bytes]]) -> Any:
        """A worker on each GPU with that node's share of the cores, or else one on each core."""
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        shares = [int(node.get("CPU", 0) // node["GPU"]) for node in nodes if node.get("GPU")]
        cores = max(min(shares, default=1), 1)
        workers = int(sum(node.get("GPU" if shares else "CPU", 0) for node in nodes))
        size = BATCH_PER_CORE * cores
        blocks = -(-len(jobs) // size)
        return self._ray.data.from_items(jobs, override_num_blocks=blocks).map_batches(
            _Worker,
            fn_constructor_args=(self._perception, cores),
            batch_size=None,
            compute=self._ray.data.ActorPoolStrategy(min_size=1, max_size=max(min(workers, blocks), 1)),
            num_cpus=cores,
            num_gpus=int(bool(shares)),
            max_task_retries=ATTEMPTS - 1,
        )
