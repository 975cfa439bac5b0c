"""From the files that `vicinal train` is given to its examples."""

import random
from pathlib import Path
from typing import Any, NamedTuple

from vicinal.cli.opening import is_list, open_or_read, read_into_memory
from vicinal.collection import Collection
from vicinal.errors import InputError
from vicinal.evaluate import read_beir
from vicinal.readers import Options, Reading
from vicinal.readers.examples import read_examples
from vicinal.readers.opening import read_text
from vicinal.readers.word_lists import read_word_groups, read_word_list


class ExampleReader(NamedTuple):
    options: Options
    label_field: str | None
    limit: int | None
    seed: int

    def for_method(
        self, method: str, data: Path, dev: Path | None, collection: Path | None
    ) -> tuple[list[Any], dict[str, Any]]:
        """The examples to train on, and the setting for those to score."""
        found: list[Any]
        if method == "triplets":
            found = self._triplets(data, "train", collection)
            held = dev and self._triplets(dev, "dev", collection)
        elif method == "contrastive":
            found = self._texts(data)
            held = dev and self._replace(options=self.options._replace(text_field=()))._pairs(dev)
        else:
            found, held = self._pairs(data), dev and self._pairs(dev)
        if self.limit and self.limit < len(found):
            found = random.Random(self.seed).sample(found, self.limit)
        return found, {"dev": held}

    @staticmethod
    def for_edits(by: str | None, synonyms: Path | None, stop_words: Path | None) -> dict[str, Any]:
        return {
            "by": by or ("edits" if synonyms or stop_words else "dropout"),
            "synonyms": read_word_groups(synonyms) if synonyms else (),
            "stop_words": stop_words and read_word_list(stop_words),
        }

    def _pairs(self, path: Path) -> list[Any]:
        texts, labels = read_examples(path, 2, self.options, self.label_field, needs_labels=True)
        return [(*pair, label) for pair, label in zip(texts, labels or (), strict=True)]

    def _triplets(self, path: Path, split: str, collection: Path | None) -> list[Any]:
        if not path.is_dir():
            if collection and split == "train":
                raise InputError("--collection needs judged queries, in a BEIR folder")
            return read_examples(path, 3, self.options).texts
        judged = read_beir(path, split, needs_corpus=not collection)
        mined = (
            Collection.open(collection)
            if collection
            else read_into_memory(judged.corpus, {}, [], None, True)
        )
        from vicinal.training import mine_triplets

        return mine_triplets(mined, judged.queries, judged.judgements, seed=self.seed)

    def _texts(self, path: Path) -> list[str]:
        """Each paragraph, as training reads only the start of a text; or a list's lines."""
        if is_list(path):
            text = read_text(Reading(path, "", self.options.checked())).strip()
            whole = [text] if "\n\n" in text else text.split("\n")
        else:
            whole = [each.text for each in open_or_read(path, {}, None, self.options)]
        return list(dict.fromkeys(part for text in whole for part in text.split("\n\n")))
