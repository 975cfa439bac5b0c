from itertools import permutations

import pytest

from vicinal import Collection


@pytest.fixture(scope="module")
def texts(sample):
    return {
        folder.name: [
            {"id": p.name, "text": p.read_text("utf-8")} for p in sorted(folder.iterdir())
        ]
        for folder in sample.iterdir()
    }


@pytest.mark.parametrize("order", list(permutations(["en", "ru", "zh"])))
def test_three_scripts_are_each_handled_in_any_order(texts, order):
    docs = Collection.create("docs")
    for language in order:
        docs.add(texts[language])
    docs = Collection.open("docs")
    assert docs.languages == {"Latin": "en", "Cyrillic": "ru", "Han": "zh"}
    results = docs.search_many(["sleeping hedgehog", "спячкой", "绿茶"], 1)
    assert [hits.ids for hits in results] == [["hedgehogs.md"], ["ezhi.md"], ["cha.txt"]]


def test_what_is_stored_is_analysed_again_when_the_language_turns_out_otherwise(texts):
    docs, at_once = Collection.create(), Collection.create()
    first = {"id": "first", "text": "hradech"}
    docs.add(first)
    assert (docs.languages, docs.search("hrad")) == ({"Latin": "en"}, [])
    docs.add(texts["cs"])
    at_once.add([first, *texts["cs"]])
    assert docs.languages == {"Latin": "cs"}
    assert docs.search("hrad").ids == ["first"]
    assert docs.search("hrad vlaky jezek") == at_once.search("hrad vlaky jezek")


def test_a_choice_from_enough_text_is_final(texts):
    docs = Collection.create()
    docs.add({"id": n, "text": texts["cs"][n % 2]["text"]} for n in range(200))
    assert docs.info()["provisional"] == []
    docs.add({"id": f"en{n}", "text": texts["en"][1]["text"]} for n in range(500))
    assert docs.languages == {"Latin": "cs"}
    docs.reindex()
    assert docs.languages == {"Latin": "en"}


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("de", "Der Igel schläft im Winter unter einem Haufen aus Laub und wacht erst im März auf"),
        ("fr", "Le hérisson dort tout l'hiver sous un tas de feuilles et se réveille au printemps"),
        ("pl", "Jeż przesypia całą zimę pod stertą liści i budzi się dopiero wczesną wiosną"),
        (
            "cs",
            "Jezek prespava celou zimu pod hromadou listi a probouzi se az na jare, kdyz je teplo",
        ),
        ("en", "Kowalski Novák Müller García Rossi Dubois Jansen Larsson Nagy Popescu Yilmaz"),
    ],
)
def test_a_sentence_shows_its_language(code, text):
    docs = Collection.create()
    docs.add(text)
    assert docs.languages == {"Latin": code}


def test_a_named_language_is_never_overruled(texts):
    docs = Collection.create(language="en")
    docs.add(texts["cs"])
    assert docs.languages == {"Latin": "en"}
