"""The manual's commands run, its links lead somewhere, and its reference is up to date.

Its Python examples run as doctests.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import uvicorn
from PIL import Image

from vicinal.neural.fetching import ENCODERS

from manual.reference import DOCS, PAGES

MANUAL = sorted([*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")])


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["vicinal"]]


@pytest.fixture
def stage(sample, tiny, monkeypatch):
    """The files that the examples speak of."""
    monkeypatch.setitem(ENCODERS, "multilingual", ENCODERS["english"])  # a fifth of the download
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: None)
    for name in ("notes", "sample"):
        shutil.copytree(sample, name)
    shutil.copytree(tiny / "encoder", "tuned")
    for name in ("articles.csv", "test.csv"):
        Path(name).write_text("text,label\n" + "Owls hunt,birds\nBread rises,food\n" * 3)
    Path("pairs.csv").write_text("text_a,text_b\nan owl sings,the cat eats\n")
    random = np.random.default_rng(0)
    np.save("vectors.npy", random.normal(size=(80, 60)))
    Path("photos").mkdir()
    for number in range(30):
        Image.fromarray(random.integers(0, 255, (6, 6), np.uint8)).save(f"photos/{number}.png")


@pytest.mark.parametrize("page", list(filter(commands_in, MANUAL)), ids=lambda page: page.name)
def test_its_commands_run(page, vicinal, stage, english):
    commands = commands_in(page)
    if not any(command[0] == "index" for command in commands):
        vicinal("index", "notes.vicinal", "notes")
    for command in commands:
        any_port = ["--port", "0"] * (command[0] == "serve")
        done = vicinal(*(word.removeprefix("~/") for word in command), *any_port)
        assert done.status == 0, (command, done.err)


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_up_to_date(name):
    assert (DOCS / name).read_text("utf-8") == PAGES[name](), "run make reference"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
