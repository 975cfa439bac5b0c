"""What the commands share."""

from pathlib import Path

import pytest

from vicinal import Collection, __version__

ROWS = "text,label,day\n" + "Owls hunt,birds,01/02/2024\nBread rises,food,03/04/2024\n" * 3


@pytest.mark.parametrize(
    "command",
    [
        "index docs t.csv",
        "search t.csv owl",
        "similar t.csv t.csv:1",
        "topics t.csv",
        "reduce t.csv out.npy -d 1",
        "classify train m.model t.csv",
    ],
)
def test_the_option_that_an_error_names_is_there(vicinal, command):
    Path("t.csv").write_text(ROWS)
    assert "--date-order dmy" in vicinal(*command.split()).err
    assert vicinal(*command.split(), "--date-order", "dmy").status == 0


def test_json_of_a_sync_and_of_hits(vicinal, sample):
    (outcome,) = vicinal("index", "docs", sample / "en", "--json").rows()
    assert (outcome["added"], outcome["problems"]) == (3, [])
    hits = vicinal("search", "docs", "winter", "--json").rows()
    assert all(hit.pop("passages") for hit in hits)
    assert hits == Collection.open("docs").search("winter").to_dicts() != []


def test_a_run_is_never_written_over_a_file(vicinal):
    Path("kept").write_text("judgements")
    assert "exists already" in vicinal("eval", "anything", "--run", "kept").err
    assert Path("kept").read_text() == "judgements"


def test_version(vicinal):
    assert vicinal("--version")[:2] == (0, f"vicinal {__version__}\n")
