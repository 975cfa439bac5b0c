"""The JSON files of HSE University's lab on nearest-neighbour retrieval."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vicinal.errors import InputError, SourceError
from vicinal.features import Vectorizer
from vicinal.kernels.matrices import checked, dense
from vicinal.kernels.types import F64
from vicinal.neighbors.kdtree import KDTree, Node
from vicinal.readers.opening import read_text
from vicinal.store.folders import PathLike, replace_file

_MOST_CELLS = 1 << 28  # the lab's vectors are dense, and a file only states their length


class Engine(NamedTuple):
    """The lab's documents, their vectors, and perhaps their tree."""

    documents: list[str]
    vectors: Any  # a row for each
    tree: KDTree | None = None  # as `lab_tree` makes it


def lab_tree(vectors: Any) -> KDTree:
    """The tree that the lab builds: one point a node."""
    return KDTree.build(vectors, leaf_size=1, split="rotation")


def vector_to_json(vector: Any) -> dict[str, Any]:
    """In the lab's sparse form.

    >>> vector_to_json([0, -0.007, 0, 0, 0.5, 0, 0])
    {'len': 7, 'elements': {'1': -0.007, '4': 0.5}}
    """
    values = dense(checked("vector", vector)).ravel()
    return {"len": len(values), "elements": {str(i): float(values[i]) for i in values.nonzero()[0]}}


def vector_from_json(saved: Mapping[str, Any]) -> F64:
    """A dense vector, from the lab's sparse form."""
    if not 0 < saved["len"] <= _MOST_CELLS:
        raise InputError(f"a vector's length must be from 1 to {_MOST_CELLS:,}")
    vector = np.zeros(saved["len"])
    for axis, value in saved["elements"].items():
        if not 0 <= int(axis) < len(vector):
            raise InputError(f"a vector of length {len(vector)} has no axis {axis}")
        vector[int(axis)] = value
    return vector


def write_vectorizer(vectorizer: Vectorizer, path: PathLike) -> None:
    """Its vocabulary and IDF, as the lab saves them."""
    terms = vectorizer.get_feature_names_out().tolist()
    weights = dict(zip(terms, vectorizer.idf_.tolist(), strict=True))
    _write(path, {"idf_values": weights, "vocabulary": terms, "token2ind": vectorizer.vocabulary_})


def read_vectorizer(path: PathLike, stop_words: Iterable[str] = ()) -> Vectorizer:
    """A fitted `"hse-tfidf"` vectorizer. The file has no stop words, so give them here."""
    with _reading(path) as saved:
        axes = saved["token2ind"]
        terms = sorted(saved["vocabulary"], key=axes.__getitem__)
        if [axes[term] for term in terms] != list(range(len(terms))):
            raise InputError("token2ind does not give each term an axis of its own")
        weights = {term: saved["idf_values"][term] for term in terms}
        return Vectorizer("hse-tfidf", stop_words=list(stop_words)).with_weights(weights)


def write_engine(engine: Engine, path: PathLike) -> None:
    """As the lab's JSON."""
    vectors = list(map(vector_to_json, dense(checked("vectors", engine.vectors))))
    if len(vectors) != len(engine.documents):
        raise InputError(f"there are {len(vectors)} vectors for {len(engine.documents)} documents")

    def node_to_json(node: Node | None) -> dict[str, Any] | None:
        if node is None:
            return None
        sides = {"left_node": node_to_json(node.left), "right_node": node_to_json(node.right)}
        return {"vector": vectors[node.row], "payload": node.row, **sides}

    tree = {} if engine.tree is None else {"tree": {"root": node_to_json(engine.tree.root)}}
    _write(path, {"engine": {**tree, "documents": engine.documents, "document_vectors": vectors}})


def read_engine(path: PathLike) -> Engine:
    """From the lab's JSON."""

    def node_from_json(node: Any) -> Node | None:
        sides = (node_from_json(node[side]) for side in ("left_node", "right_node"))
        return None if node is None else Node(node["payload"], *sides)

    with _reading(path) as saved:
        documents, listed = saved["engine"]["documents"], saved["engine"]["document_vectors"]
        if len(documents) != len(listed) or sum(abs(each["len"]) for each in listed) > _MOST_CELLS:
            raise InputError(
                f"it needs a vector for each document, of {_MOST_CELLS:,} values at most"
            )
        vectors = checked("vectors", list(map(vector_from_json, listed)))
        if saved["engine"].get("tree") is None:
            return Engine(documents, vectors)
        # The vectors decide the tree, so it is built again and compared.
        tree = lab_tree(vectors)
        if tree.root != node_from_json(saved["engine"]["tree"]["root"]):
            raise InputError("its tree is not the one that its vectors give")
        return Engine(documents, vectors, tree)


def _write(path: PathLike, content: object) -> None:
    text = json.dumps(content, ensure_ascii=False, indent=4)
    replace_file(Path(path), [text.encode("utf-8", "backslashreplace")])


@contextmanager
def _reading(path: PathLike) -> Iterator[Any]:
    text = read_text(Path(path))
    try:
        yield json.loads(text)
    except json.JSONDecodeError as error:
        raise SourceError(path, error.lineno, f"not valid JSON ({error.msg})") from None
    except KeyError as error:
        raise SourceError(path, None, f"it lacks the key {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise SourceError(path, None, f"it is not as the lab writes it: {error}") from None
