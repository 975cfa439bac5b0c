"""From the path that `vicinal reduce` is given to its objects, and their distance."""

from pathlib import Path
from typing import Any, NamedTuple

from vicinal.cli.opening import read_texts
from vicinal.cli.terminal import counted
from vicinal.collection import Collection
from vicinal.collection.locations import is_collection
from vicinal.distances import Distance, Lp, as_distance
from vicinal.errors import SourceError
from vicinal.readers import Options, is_readable
from vicinal.readers.matrices import MATRIX_TYPES, read_matrix
from vicinal.readers.pictures import find_pictures, read_pictures


class Mappable(NamedTuple):
    objects: Any  # a matrix, or strings
    ids: list[str] | None
    distance: Distance
    description: str

    def usual_sizes(self) -> list[int]:
        if isinstance(self.objects, list):
            return [2, 4, 8, 16, 32]
        width = self.objects.shape[1]
        return [size for size in (1, 2, 4, 8, 16, 32, 64, 128, 256) if size < width][-6:] or [1]

    def usual_size(self) -> int:
        return 16 if isinstance(self.objects, list) else min(100, self.objects.shape[1] // 2 or 1)


def read_source(
    path: Path,
    metric: str | None,
    wants_vectors: bool,
    options: Options,
    array: str | None,
    side: int | None,
) -> Mappable:
    """Texts become TF-IDF vectors under an Lp distance, which is the default for documents."""
    distance = as_distance(metric or "euclidean")
    if path.suffix.lower() in MATRIX_TYPES and not path.is_dir():
        if not isinstance(found := read_matrix(path, array), list):
            return _of_matrix(found, None, distance, "row")
        texts: Collection | dict[str, str] = {str(row): text for row, text in enumerate(found)}
    elif pictures := _pictures_in(path):
        names = [picture.relative_to(path).as_posix() for picture in pictures]
        return _of_matrix(read_pictures(pictures, side), names, distance, "image")
    else:
        texts = read_texts(path, options)
    if not len(texts):
        raise SourceError(path, None, "it has nothing to map")
    if isinstance(texts, Collection):
        if isinstance(distance, Lp) and (stored := texts.stored_vectors()):
            return _of_matrix(stored[1], stored[0], distance, "stored vector")
        language = ",".join(texts.languages.values()) or "auto"
        texts = {each.id: each.content for each in texts}
    else:
        distance, language = (
            distance if metric or wants_vectors else as_distance("levenshtein"),
            "auto",
        )
    if not isinstance(distance, Lp):
        return Mappable(list(texts.values()), list(texts), distance, counted(len(texts), "string"))
    from vicinal.features import Vectorizer

    matrix = Vectorizer(language=language).fit_transform(texts.values())
    return _of_matrix(matrix, list(texts), distance, "TF-IDF vector")


def _pictures_in(path: Path) -> list[Path]:
    """Unless they only illustrate a folder of documents."""
    if not path.is_dir() or is_collection(path):
        return []
    pictures = find_pictures(path)
    documents = sum(is_readable(each.name) for each in path.rglob("*"))
    return pictures if len(pictures) >= documents else []


def _of_matrix(matrix: Any, ids: list[str] | None, distance: Distance, noun: str) -> Mappable:
    rows, width = matrix.shape
    return Mappable(
        matrix, ids, distance, f"{counted(rows, noun)} of {counted(width, 'dimension')}"
    )
