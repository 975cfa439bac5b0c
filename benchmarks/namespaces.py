"""A driver, a scheduler and two workers, each in its own network namespace. It needs root."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.inputs import WORKLOADS, corpus_file
from benchmarks.measuring import Report

HOSTS = {
    "scheduler": "10.77.0.1",
    "first": "10.77.0.2",
    "second": "10.77.0.3",
    "driver": "10.77.0.4",
}
ADDRESS = f"tcp://{HOSTS['scheduler']}:8786"


def run(report: Report, scratch: Path, names: list[str]) -> None:
    with ExitStack() as closing:
        _connect(closing)

        def start(host: str, kind: str, *options: str) -> None:
            command = _python(host, "-m", f"distributed.cli.dask_{kind}", "--host", HOSTS[host])
            process = subprocess.Popen(
                [*command, "--no-dashboard", *options], stderr=subprocess.DEVNULL
            )
            closing.enter_context(process)
            closing.callback(process.kill)

        start("scheduler", "scheduler")
        for host in ("first", "second"):
            start(host, "worker", ADDRESS, "--nthreads", "1", "--no-nanny")
        done = subprocess.run(
            _python("driver", "-m", __name__, str(scratch)), stdout=subprocess.PIPE, check=True
        )
        report.at_most("keyword answers that differ, across namespaces", int(done.stdout), 0)


def _space(host: str) -> str:
    return f"vicinal-{os.getpid()}-{host}"


def _python(host: str, *arguments: str) -> list[str]:
    return ["ip", "netns", "exec", _space(host), sys.executable, *arguments]


def _connect(closing: ExitStack) -> None:
    """The bridge is in a namespace too, so the machine's own network is left as it is."""

    def ip(words: str) -> None:
        subprocess.run(["ip", *words.split()], check=True)

    for host in ("switch", *HOSTS):
        ip(f"netns add {_space(host)}")
        closing.callback(ip, f"netns delete {_space(host)}")
    ip(f"-n {_space('switch')} link add name hub up type bridge")
    for host, address in HOSTS.items():
        pair = f"type veth peer name eth0 netns {_space(host)}"
        ip(f"-n {_space('switch')} link add name {host} up master hub {pair}")
        for words in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
            ip(f"-n {_space(host)} {words}")


def _drive(scratch: Path) -> int:
    from vicinal import Collection
    from vicinal.cluster import Cluster
    from vicinal.ingest import sync

    here, there = Collection.create(), Collection.create(scratch / "docs", semantic="lsi")
    sync(here, corpus_file("ru"))
    with Cluster(ADDRESS) as cluster:
        cluster.client.wait_for_workers(2, timeout=60)
        cluster.sync(there, corpus_file("ru"))
        queries, sharded = WORKLOADS["ru"].queries(), cluster.open(there.path)
        if not all(sharded.search_many(queries[:100], mode="hybrid")):
            sys.exit("a hybrid search found nothing")
        theirs = sharded.search_many(queries, mode="keyword")
        return sum(a != b for a, b in zip(theirs, here.search_many(queries), strict=True))


if __name__ == "__main__":
    print(_drive(Path(sys.argv[1])))
