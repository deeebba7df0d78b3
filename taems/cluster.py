"""Handing work to a Dask cluster, and saying clearly when it cannot do it."""

import asyncio
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from taems.errors import TaemsError, import_extra

CONNECT_SECONDS = 5.0
FIRST_WORKER_SECONDS = 10.0
NO_WORKER_SECONDS = 30.0  # time enough for a worker that died to be started again


class Connection:
    """A Dask client, as `Workers` uses it."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.threads = self.wait_for_threads(FIRST_WORKER_SECONDS)
        self._shared: tuple[object, list[Any]] | None = None

    def submit(self, function: Callable[..., Any], shared: object, item: object) -> "_Task":
        """Start `function(shared, item)` on some worker."""
        with self.errors(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if self._shared is None or self._shared[0] is not shared:
                self._shared = shared, self._share(shared)
            parcel = _pack((function, item))
            return _Task(self, self.client.submit(_call, parcel, self._shared[1][0], pure=False))

    def release(self) -> None:
        """Let the cluster forget what was shared."""
        self._shared = None

    def _share(self, shared: object) -> list[Any]:
        """Return a future for `shared`, and then those that keep it on the workers."""
        # Scattered data dies with its workers, but a task's result is made again.
        sealed = self.client.submit(_Sealed, _pack(shared), pure=False)
        # Dask keeps a copy for each task that waits for it, and drops the rest. These never run.
        unmet = {"resources": {"taems-keep-copy": 1}, "pure": False}
        return [sealed, *self.client.map(id, [sealed] * self.threads, **unmet)]

    def wait_for_threads(self, seconds: float) -> int:
        """Return how many threads the workers have, once there is a worker."""
        give_up = time.monotonic() + seconds
        with self.errors():
            while not (threads := sum(self.client.nthreads().values())):
                if time.monotonic() > give_up:
                    raise TaemsError(
                        f"{self.address}: the cluster has had no worker for {seconds:g} s; "
                        f"start one with: dask worker {self.address}"
                    )
                time.sleep(0.1)
        return int(threads)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn a failure of the cluster into our own error."""
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except KilledWorker as error:
            cause = "several workers died on the same piece of work; they may need more memory"
            raise TaemsError(f"{self.address}: {cause}") from error
        except ImportError as error:
            cause = f"a worker cannot load the work ({error}); install the same taems on each"
            raise TaemsError(f"{self.address}: {cause}") from error
        except (OSError, CancelledError, ClosedClientError) as error:
            raise TaemsError(f"{self.address}: the connection to the scheduler was lost") from error


@dataclass(frozen=True)
class _Task:
    connection: Connection
    future: Any

    def result(self) -> Any:
        with self.connection.errors():
            while True:
                try:
                    return self.future.result(timeout=2)
                except TimeoutError:
                    self.connection.wait_for_threads(NO_WORKER_SECONDS)

    def cancel(self) -> None:
        self.future.release()


class _Sealed:
    """Bytes that Dask passes on without looking inside, and that a worker unpickles once."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def content(self) -> Any:
        return pickle.loads(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Sealed, (self.data,)


def _pack(content: object) -> bytes:
    from distributed.protocol.pickle import dumps

    return bytes(dumps(content))


def _call(parcel: bytes, shared: _Sealed) -> Any:
    function, item = pickle.loads(parcel)
    return function(shared.content, item)


@contextmanager
def connect(cluster: Any) -> Iterator[Connection]:
    """Connect to a scheduler's address, or use the caller's client and leave it open."""
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as stack:
        if isinstance(cluster, distributed.Client):
            if cluster.status != "running":
                raise TaemsError(f"the Dask client is {cluster.status}, not running")
            client, address = cluster, cluster.scheduler.address
        elif isinstance(cluster, str) and cluster.strip():
            client, address = stack.enter_context(_new_client(distributed, cluster)), cluster
        else:  # Dask would start a cluster of its own, which listens on ports
            raise TaemsError(
                f"a cluster is a scheduler's address or a Dask client, not {cluster!r}"
            )
        connection = Connection(client, address)
        stack.callback(connection.release)
        yield connection


def _new_client(distributed: Any, address: str) -> Any:
    async def greet() -> None:
        security = distributed.Security().get_connection_args("client")
        async with distributed.rpc(address, connection_args=security) as scheduler:
            await asyncio.wait_for(scheduler.identity(), CONNECT_SECONDS)

    try:
        # A client would wait for ever on a port that accepts and then says nothing.
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has an event loop already
            thread.submit(asyncio.run, greet()).result()
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise TaemsError(
            f"{address}: no Dask scheduler answered within {CONNECT_SECONDS:g} s; "
            "check the address, and that `dask scheduler` runs there"
        ) from error
    except ValueError as error:
        raise TaemsError(f"{address}: this is not an address like tcp://host:8786") from error
