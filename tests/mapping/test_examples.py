"""The scripts behind the pictures of the manual, on small inputs."""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("script", "arguments", "pictures"),
    [
        ("lsi_against_projections", ["texts.jsonl", "out.png"], 1),
        ("nearest_strings", ["texts.jsonl", "out.png"], 1),
        ("lsi_on_images", ["images.npy", "."], 4),
    ],
)
def test_it_draws_its_pictures(script, arguments, pictures, monkeypatch):
    random = np.random.default_rng(0)
    texts = (" ".join(f"w{n}" for n in random.integers(50, size=8)) for _ in range(40))
    Path("texts.jsonl").write_text("\n".join(map(json.dumps, texts)))
    np.save("images.npy", random.integers(256, size=(60, 5, 5)))
    monkeypatch.setattr(sys, "argv", [script, *arguments])
    runpy.run_path(str(EXAMPLES / f"{script}.py"))
    assert len(list(Path().glob("*.png"))) == pictures
