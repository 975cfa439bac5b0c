import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import sparse
from scipy.spatial.distance import pdist

from vicinal import Collection
from vicinal.mapping import PivotTable

random = np.random.default_rng(0)
ROWS = random.normal(size=(60, 3)) @ random.normal(size=(3, 12))
PIXELS = random.integers(256, size=(5, 6, 4), dtype=np.uint8)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", lambda: np.save("a.npy", ROWS)),
        (
            "a.npy",
            lambda: np.save("a.npy", np.asfortranarray(ROWS).astype(">f8").reshape(60, 3, 4)),
        ),
        ("a.npz", lambda: np.savez_compressed("a.npz", x=ROWS, labels=np.arange(60), names=[{}])),
        ("a.npz", lambda: sparse.save_npz("a.npz", sparse.coo_matrix(ROWS))),
    ],
)
def test_however_a_matrix_is_saved_it_is_mapped(vicinal, name, save):
    save()
    assert vicinal("reduce", name, "out.npy", "-d", 3).status == 0
    assert pdist(np.load("out.npy")) == pytest.approx(pdist(ROWS), rel=1e-4)


def test_compare_names_and_writes_the_smallest_and_overwrites_no_plot(vicinal):
    np.save("a.npy", ROWS)
    Path("reduce.png").write_text("mine")
    done = vicinal("reduce", "a.npy", "out.npy", "--compare", "-d", "1,3", "-d", 6, "--recall", 1)
    assert len(done.out.splitlines()) == 1 + 5 * 3
    assert "is lsi with 3 dimensions" in done.err
    assert np.load("out.npy").shape == (60, 3)
    assert (Path("reduce.png").read_text(), Path("reduce-2.png").read_bytes()[1:4]) == (
        "mine",
        b"PNG",
    )


def test_compare_says_when_none_will_do_and_needs_no_plot(vicinal, monkeypatch):
    np.save("a.npy", ROWS)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = vicinal("reduce", "a.npy", "out.npy", "--compare", "-d", 1, "--method", "sign", "--json")
    assert (done.status, done.rows()[0]["is_smallest"], Path("out.npy").exists()) == (
        1,
        False,
        False,
    )
    assert "None has a recall@10 of 0.9" in done.err
    assert "vicinal[plot]" in done.err


def test_strings(vicinal):
    Path("words.txt").write_text("owl\n\nbowl\nhedgehog\n")
    assert (
        "levenshtein" in vicinal("reduce", "words.txt", "out.npz", "-d", 2, "--save", "pivots").err
    )
    out = np.load("out.npz")
    assert out["ids"].tolist() == ["line 1", "line 3", "line 4"]
    assert np.array_equal(
        out["vectors"], PivotTable.load("pivots").transform(["owl", "bowl", "hedgehog"])
    )
    assert "TF-IDF" in vicinal("reduce", "words.txt", "lsi.npy", "--method", "lsi").err
    assert (
        len(vicinal("reduce", "words.txt", "--compare", "--metric", "jaccard", "--json").rows())
        == 25
    )


def test_images_in_any_form_give_their_pixels(vicinal):
    Path("images/more").mkdir(parents=True)
    (exif := Image.Exif())[0x0112] = 6  # to be turned a quarter to the right
    Image.fromarray(PIXELS[0]).save("images/a.PNG")
    Image.fromarray(PIXELS[1]).convert("RGBA").save("images/b.png")
    Image.fromarray(PIXELS[2].astype(np.uint16) * 257).save("images/c.tif")
    Image.fromarray(np.rot90(PIXELS[3])).save("images/d.png", exif=exif)
    Image.fromarray(PIXELS[4]).convert("P").save("images/more/e.bmp")
    Path("images/._a.png").write_text("no picture")
    assert "5 images of 24 dimensions" in vicinal("reduce", "images", "out.npz", "-d", 5).err
    assert np.load("out.npz")["ids"][-1] == "more/e.bmp"
    assert pdist(np.load("out.npz")["vectors"]) == pytest.approx(
        pdist(PIXELS.reshape(5, -1)), rel=1e-4
    )
    Image.new("RGB", (300, 200), "red").save("images/f.jpg")
    assert "6 images of 3,072 dimensions" in vicinal("reduce", "images", "mixed.npy").err
    Path("images/g.png").write_text("no picture")
    assert "g.png: it is no readable picture" in vicinal("reduce", "images", "bad.npy").err


def test_a_collection_gives_its_own_vectors_or_else_its_words(vicinal):
    docs = Collection.create("docs")
    docs.add(
        {"id": f"d{i}", "text": text} for i, text in enumerate(["owls hunt", "an owl", "bread"])
    )
    assert "3 TF-IDF vectors" in vicinal("reduce", "docs", "words.npz").err
    docs.add(list(docs), vectors=ROWS[:3])
    docs.delete("d1")
    assert "2 stored vectors of 12" in vicinal("reduce", "docs", "own.npz").err
    assert np.load("own.npz")["ids"].tolist() == ["d0", "d2"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.npy"], "give OUTPUT"),
        (["a.npy", "a.npy"], "exists already"),
        (["a.npy", "out.csv"], "must end in"),
        (["a.npy", "out.npy", "-d", "many"], "--dimensions must be"),
        (["a.npy", "out.npy", "--method", "pca"], "--method must be one of"),
        (["a.npy", "out.npy", "--metric", "jaccard", "--method", "lsi"], "lsi maps vectors"),
        (["two.npz", "out.npy"], "--array: x, y"),
        (["pickled.npy", "out.npy"], "Python objects"),
        (["nan.npy", "out.npy"], "row 1 of the objects has NaN"),
        (["wild.npz", "out.npy"], "must be rows of numbers"),
        (["a.npy", "out.npy", "--save", "./out.npy"], "cannot hold two things"),
        (["deep", "out.npy"], "32 bits"),
        (["absent.npy", "out.npy"], "No such file"),
    ],
)
def test_bad_input_names_the_cause(vicinal, arguments, cause):
    np.save("a.npy", ROWS)
    np.savez("two.npz", x=ROWS, y=ROWS)
    np.savez("wild.npz", format="csc", shape=[3, 2], data=[1.0], indices=[9e8], indptr=[0, 1, 1])
    Path("deep").mkdir()
    Image.fromarray(ROWS.astype(np.float32)).save("deep/a.tif")
    np.save("pickled.npy", np.array([[{}]]))
    np.save("nan.npy", [[1, 2], [np.nan, 1]])
    done = vicinal("reduce", *arguments)
    assert (done.status, cause in done.err) == (1, True), done.err
