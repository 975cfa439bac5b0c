import json
import os
import random
import signal
import threading
import time
from itertools import accumulate, count

import pytest

from vicinal.cluster import Cluster
from vicinal.cluster.link import Link

WORDS = ["owl", "owls", "fox", "nest", "the", "of", "ежи", "刺猬", "ERR-1042", "err", "1042"]
WORDS += [
    a + b + c for a in ("ba", "ke", "mi", "to") for b in "dfglnrst" for c in ("a", "or", "un")
]


@pytest.fixture(scope="session")
def running():
    with Cluster(2, patience=24) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    """Two worker processes. One that a test has killed is replaced."""
    running.client.wait_for_workers(2, timeout=60)
    return running


@pytest.fixture(scope="session")
def rows():
    choose = random.Random(0)
    odds = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
    texts = (choose.choices(WORDS, cum_weights=odds, k=choose.randint(3, 40)) for _ in range(3000))
    return [{"id": f"d{i}", "text": " ".join(text), "n": i % 7} for i, text in enumerate(texts)]


@pytest.fixture(scope="session")
def corpus(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "corpus.jsonl"
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


@pytest.fixture
def sabotage(cluster, monkeypatch):
    """Stops a worker as the driver begins its n-th wait, and soon kills it, or leaves it so."""
    victim, struck = min(cluster.client.run(os.getpid).items())[1], []

    def arrange(at, is_killed=True):
        usual, waits = Link.wait, count(1)

        def wait(*arguments):
            if next(waits) == at:
                os.kill(victim, signal.SIGSTOP)
                struck.append(victim)
                if is_killed:
                    threading.Timer(0.3, os.kill, (victim, signal.SIGKILL)).start()
            return usual(*arguments)

        monkeypatch.setattr(Link, "wait", wait)

    yield arrange
    assert struck
    time.sleep(0.5)
    assert victim not in cluster.client.run(os.getpid).values()
