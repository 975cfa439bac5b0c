import json
import math
from pathlib import Path

import pytest
import pytrec_eval

from vicinal.evaluate import read_beir


def write_set(judgements):
    Path("set/qrels").mkdir(parents=True)
    rows = {
        "corpus": {"d1": "owl owl", "d2": "owl fox", "d3": "hen"},
        "queries": {"q1": "owl", "q2": "zzz", "unjudged": "hen"},
    }
    for name, texts in rows.items():
        lines = [json.dumps({"_id": id_, "text": text}) for id_, text in texts.items()]
        Path(f"set/{name}.jsonl").write_text("\n".join(lines))
    Path("set/qrels/test.tsv").write_text(judgements)


@pytest.mark.parametrize(
    "judgements",
    [
        "query-id\tcorpus-id\tscore\nq1\td2\t2\nq1\td3\t1\nq2\td1\t1\n",
        "Judgements\n\nQuery;Document;Grade\r\nq1;d2;2\r\n;;\r\nq1;d3;1,0\r\nq2;d1;1",
        "# Saved: 2024-06-01\nScore,note,corpus-id,query-id\n2,,d2,q1\n1,x,d3,q1\n1,,d1,q2\n",
        "q1 0 d2 2\nq1 0 d3 1\nq2 0 d1 1\n",
    ],
)
def test_measures_are_means_over_all_judged_queries(vicinal, judgements):
    write_set(judgements)
    ndcg = (2 / math.log2(3)) / (2 + 1 / math.log2(3))
    expected = {"nDCG@10": ndcg / 2, "MAP": 0.25 / 2, "MRR@10": 0.5 / 2, "R@100": 0.5 / 2}
    assert vicinal("eval", "set", "--json").rows() == [pytest.approx(expected)]


@pytest.mark.parametrize(
    ("judgements", "cause"),
    [
        ("q1\td1\t1\nq1\td2\thigh\n", "test.tsv, line 2"),
        ("q1\td1\tn/a\nq1\td2\t1\n", "test.tsv, line 1"),
        ("q9\td1\t1\n", "judged query 'q9'"),
    ],
)
def test_bad_judgements_are_named(vicinal, judgements, cause):
    write_set(judgements)
    assert cause in vicinal("eval", "set").err


@pytest.mark.parametrize(
    ("name", "peer"),
    [("scifact", 0.686), ("xquad-ru", 0.953), ("ctk-news-cs", 0.931), ("xquad-zh", 0.961)],
)
def test_real_sets_rank_well_and_their_run_files_give_the_same_measures(vicinal, data, name, peer):
    folder = data / "retrieval" / name
    (measures,) = vicinal("eval", folder, "--json", "--run", "run.txt").rows()
    assert measures["nDCG@10"] >= peer - 0.005
    judgements = read_beir(folder).judgements
    with Path("run.txt").open(encoding="utf-8") as lines:
        run = pytrec_eval.parse_run(lines)
    rows = pytrec_eval.RelevanceEvaluator(judgements, {"ndcg_cut.10", "map"}).evaluate(run).values()
    for ours, theirs in (("nDCG@10", "ndcg_cut_10"), ("MAP", "map")):
        assert measures[ours] == pytest.approx(sum(row[theirs] for row in rows) / len(judgements))


def test_modes_stand_side_by_side(vicinal):
    write_set("q1\td2\t1\n")
    rows = vicinal("eval", "set", "--mode", "keyword,hybrid", "--mode", "semantic", "--json").rows()
    assert [row.pop("mode") for row in rows] == ["keyword", "hybrid", "semantic"]
    assert rows[1:2] == vicinal("eval", "set", "--semantic", "lsi", "--json").rows()
    header, first, *_ = vicinal("eval", "set", "--mode", "keyword,hybrid").out.splitlines()
    assert (header.split(), first.split()) == (["keyword", "hybrid"], ["nDCG@10", *["0.6309"] * 2])
