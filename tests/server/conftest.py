import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from datetime import date

import pytest

from vicinal import Collection

MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"
DOCUMENTS = [
    {
        "id": "en/hedgehog",
        "title": "Hedgehogs",
        "text": "🦔 Hedgehogs sleep all winter.",
        "kind": "beast",
        "year": 2021,
    },
    {
        "id": "owl",
        "text": "Owls hunt in winter.",
        "kind": "bird",
        "year": 2019,
        "tags": ["night", "night"],
    },
    {
        "id": "ёж",
        "title": "Ежи",
        "text": "Ежи спят всю зиму.",
        "kind": "beast",
        "seen": date(2024, 1, 2),
    },
    {
        "id": "茶",
        "title": "绿茶",
        "text": "怎么泡绿茶",
        "kind": "drink",
        "odd": [float("nan"), b"\0"],
    },
    {"id": MARKUP, "title": MARKUP, "text": f"markup {MARKUP} winter", "kind": MARKUP, MARKUP: 1},
    {
        "id": "book",
        "title": "A book",
        "passages": ["Of nothing. " * 400, {"text": "On badgers.", "heading": "Setts", "page": 7}],
    },
    *({"id": f"fox{number}", "text": f"A fox of number {number}"} for number in range(25)),
]


def make_collection(path=None):
    docs = Collection.create(path, "en", "lsi")
    docs.add(DOCUMENTS)
    return docs


@pytest.fixture
def docs():
    return make_collection("docs")


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@contextmanager
def _running(path, options, token):
    command = [sys.executable, "-m", "vicinal", "serve", path, "--port", "0", *options]
    environment = os.environ | {"VICINAL_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield next(filter(None, (re.search(r"http://\S+", line) for line in server.stderr)))[0]
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Starts `vicinal serve` on a new collection, and gives its address and the collection."""
    with ExitStack() as stack:

        def start(*options, token=""):
            docs = make_collection(tmp_path_factory.mktemp("served") / "docs")
            return stack.enter_context(_running(docs.path, options, token)), docs

        yield start
