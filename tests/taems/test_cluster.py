import socket
import sys

import numpy as np
import pytest

pytest.importorskip("distributed")

from learners.learning import learn
from simulator.simulation import simulate
from taems.errors import TaemsError
from taems.workers import open_workers
from tests.support.loopback_cluster import (
    CountsArrivals,
    LoopbackCluster,
    count_tasks,
    double_slowly,
    refuse,
)
from tests.support.table_cases import Case


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(started, monkeypatch):
    monkeypatch.setattr("simulator.policies.BatchPolicy.batch_cells", 1500)
    started.have_workers(2)
    return started


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_the_file_equals_that_of_a_local_run(cluster, cli, tmp_path, name):
    command = "simulate", "moving", "-n", 5000, "--json", "-o"
    local = cli(*command, f"local-{name}").json
    remote = cli(*command, name, "--cluster", cluster.address).json
    assert (tmp_path / name).read_bytes() == (tmp_path / f"local-{name}").read_bytes()
    assert remote["quality_interval"] == local["quality_interval"]


def test_learning_gives_the_answer_of_a_local_run(cluster):
    traces = Case.random("discrete", 12, seed=0, unrelated=3).traces(500, noise=0.05)
    local, remote = learn(traces), learn(traces, cluster=cluster.address)
    assert (remote.status, remote.stopped) == ("approximate", "finished")
    assert remote.expression == local.expression
    ran = cluster.client.run(lambda: "learners.search.restarts" in sys.modules)
    assert any(ran.values())


def test_a_client_is_used_and_left_open(cluster):
    remote = simulate("p7", 3000, cluster=cluster.client).traces
    np.testing.assert_array_equal(remote.finish, simulate("p7", 3000).traces.finish)
    assert cluster.client.status == "running"
    cluster.wait_for(lambda: not cluster.client.run_on_scheduler(count_tasks))


def test_what_is_shared_reaches_each_worker_once(cluster, tmp_path):
    shared = CountsArrivals(tmp_path)
    with open_workers(cluster=cluster.address) as workers:
        assert workers.count == 2
        for _ in range(2):
            assert list(workers.map(double_slowly, shared, range(20))) == list(range(0, 40, 2))
            cluster.client.amm.run_once()  # Dask does this every two seconds, to drop spare copies
    arrivals = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert arrivals == {str(worker.pid): "x" for worker in cluster.workers}


@pytest.mark.parametrize(
    ("error", "message"),
    [(TaemsError("as raised"), "as raised"), (ImportError("taems"), "install the same taems")],
)
def test_an_error_on_a_worker_reaches_the_user(cluster, error, message):
    with open_workers(cluster=cluster.client) as workers, pytest.raises(TaemsError, match=message):
        list(workers.map(refuse, error, [1]))


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    def kill_one(done, _):
        if done >= 4000:
            cluster.workers[0].kill()
            cluster.workers[0].wait()

    simulate(
        "p6", 20_000, output=tmp_path / "remote.csv", cluster=cluster.address, progress=kill_one
    )
    simulate("p6", 20_000, output=tmp_path / "local.csv")
    assert len(cluster.client.nthreads()) == 1
    assert (tmp_path / "remote.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_no_worker_and_then_no_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr("taems.cluster.FIRST_WORKER_SECONDS", 0.2)
    monkeypatch.setattr("taems.cluster.NO_WORKER_SECONDS", 0.2)
    monkeypatch.setattr("taems.cluster.CONNECT_SECONDS", 2)
    with LoopbackCluster(tmp_path) as cluster:
        with pytest.raises(TaemsError, match=r"no worker for 0\.2 s; start one with: dask worker"):
            simulate("p5", cluster=cluster.address)
        cluster.have_workers(1)
        with open_workers(cluster=cluster.address) as workers:
            cluster.workers[0].kill()
            with pytest.raises(TaemsError, match="no worker for"):
                list(workers.map(double_slowly, None, range(100)))
            cluster.client.close()
            cluster.scheduler.kill()
            with pytest.raises(TaemsError, match="connection to the scheduler was lost"):
                list(workers.map(double_slowly, None, range(100)))
        with pytest.raises(TaemsError, match="client is closed"):
            simulate("p5", cluster=cluster.client)


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_that_does_not_answer(cli, monkeypatch, tmp_path, listening):
    monkeypatch.setattr("taems.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        ran = cli("simulate", "p5", "--cluster", address, "-o", "log.csv")
    assert ran.status == 2
    assert ran.err.startswith(f"Error: {address}: no Dask scheduler answered")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["", 8786, "tcp://127.0.0.1:port", "nonsense://127.0.0.1"])
def test_what_is_no_address(address):
    with pytest.raises(TaemsError, match="address"):
        simulate("p5", cluster=address)


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TaemsError, match=r"pip install .*\[cluster\]"):
        simulate("p5", cluster="unused")
