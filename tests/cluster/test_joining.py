"""Clusters that others run, and what happens when they fail."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.request import urlopen

import pytest
from distributed import Client

from vicinal import Collection, VicinalError
from vicinal.cluster import Cluster
from vicinal.errors import ClusterError


def run(*arguments):
    command = [sys.executable, "-m", "vicinal", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.fixture
def foreign():
    """The address of a scheduler with one worker, and the two processes."""
    with ExitStack() as closing:

        def start(kind, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", "--host", "127.0.0.1"]
            command += ["--scheduler-file", "s.json", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL)
            closing.enter_context(process)
            closing.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--no-dashboard")
        worker = start("worker", "--no-nanny", "--nthreads", "2", "--local-directory", ".")
        with Client(scheduler_file="s.json", set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        yield json.loads(Path("s.json").read_text())["address"], scheduler, worker


def test_an_address_or_a_client_and_then_each_way_to_fail(foreign, corpus):
    address, scheduler, worker = foreign
    assert run("index", "docs", corpus, "--scheduler", address).returncode == 0
    usual = Collection.open("docs").search("owl")
    with Client(address, set_as_default=False) as client:
        with Cluster(client) as cluster:
            assert cluster.open("docs").search("owl") == usual
        assert client.status == "running"
    with Cluster(address, patience=3) as cluster:
        docs, new = cluster.open("docs"), Collection.create("new")
        assert docs.search("owl") == usual
        worker.send_signal(signal.SIGSTOP)
        for job in (lambda: docs.search("owl"), lambda: cluster.sync(new, corpus)):
            with pytest.raises(ClusterError, match="silent for 3 s"):
                job()
        worker.send_signal(signal.SIGCONT)
        assert (docs.search("owl"), len(new)) == (usual, 0)
        worker.kill()
        with pytest.raises(ClusterError, match="no workers for 3 s"):
            docs.search("owl")
        for how in (signal.SIGSTOP, signal.SIGKILL):
            scheduler.send_signal(how)
            with pytest.raises(ClusterError, match="scheduler does not answer"):
                docs.search("owl")


def test_a_scheduler_that_cannot_be_reached():
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{mute.getsockname()[1]}"
        for change in (lambda: None, mute.listen):
            change()
            with pytest.raises(ClusterError, match="cannot reach a scheduler"):
                Cluster(address, patience=2)
    with pytest.raises(ClusterError, match="cannot reach a scheduler"):
        Cluster("nonsense://", patience=2)


def test_a_task_that_ends_every_worker_is_an_error(cluster):
    with pytest.raises(ClusterError, match="ended every worker"):
        list(cluster.partitions([1]).map(os._exit))


def test_a_cluster_of_our_own_lets_no_one_else_in(cluster):
    address = cluster.client.scheduler.address
    assert address.startswith("tls://127.0.0.1:")
    with pytest.raises(ClusterError):
        Cluster(address.replace("tls", "tcp"), patience=2)


def test_the_command_with_workers_of_its_own(corpus):
    done = run("index", "docs", corpus, "--workers", 2)
    assert (done.returncode, done.stderr.count("\n")) == (0, 1), done.stderr
    done, usual = (run("search", "docs", "owl", "--json", *more) for more in (["--workers", 2], []))
    assert (done.stdout, done.stderr) == (usual.stdout, "")
    assert len(usual.stdout.splitlines()) == 10
    assert "vicinal index" in run("search", corpus, "owl", "--workers", 2).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_server_with_workers_stops_quietly_and_leaves_nothing(how, tmp_path):
    Collection.create("docs").add("an owl")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "vicinal", "serve", "docs", "--workers", "1", "--port", "0"]
    settings = {"env": os.environ | {"TMPDIR": str(scratch)}, "start_new_session": True}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **settings) as server:
        url = next(line for line in server.stderr if "Serving" in line).split()[4]
        assert b"an owl" in urlopen(f"{url}api/search?q=owl").read()
        (os.killpg if how == signal.SIGINT else os.kill)(server.pid, how)
        assert server.communicate(timeout=60)[1].strip() == ""
    assert list(scratch.iterdir()) == []


def test_bad_settings():
    for cause, call in {
        "workers must be": lambda: Cluster(0),
        "patience": lambda: Cluster(patience=0),
        "memory_limit is for": lambda: Cluster("tcp://127.0.0.1:1", memory_limit="1GB"),
        "200MB": lambda: Cluster(1, memory_limit=-5),
        "memory_limit must be": lambda: Cluster(1, memory_limit="lots"),
    }.items():
        with pytest.raises(VicinalError, match=cause):
            call()
