"""Giving the documents of moved files their new names, without reading the files."""

from collections.abc import Iterator, Mapping

from vicinal.collection.commit import Commit
from vicinal.collection.documents import ORIGIN, Record
from vicinal.ingest.holdings import Holdings
from vicinal.kernels.strings import pack
from vicinal.readers import title_from
from vicinal.utf8 import encode


def move(commit: Commit, holdings: Holdings, names: Mapping[int, tuple[str, str]]) -> None:
    """`names` has each file's old and new name, by its key. A row with an id of its own stays."""
    former, olds, news = list[bytes](), list[Record](), list[Record]()

    def renamed() -> Iterator[Record]:
        for record in holdings.records_from(names):
            id_, title = record[:2]
            old, new = names[ORIGIN.unpack(record[-1])[0]]
            is_whole_file = id_ == encode(old)
            if is_whole_file and title == encode(title_from(old)):
                title = encode(title_from(new))
            if is_whole_file or id_.startswith(encode(f"{old}:")):
                former.append(id_)
                yield (moved := (encode(new) + id_[len(encode(old)) :], title, *record[2:]))
                if commit.has_own_vectors:
                    olds.append(record)
                    news.append(moved)

    commit.add(renamed(), unique=False)
    commit.delete(pack(former))
    commit.carry_vectors(olds, news)
