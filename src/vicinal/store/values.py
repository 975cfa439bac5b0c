"""Python values to bytes and back, unchanged: MessagePack, plus the types that it lacks."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Any
from uuid import UUID

import msgpack

from vicinal.errors import InputError, describe

_TUPLE = 0
_TICK = timedelta(microseconds=1)
# Types stored as text. The position is the extension code less one, so add only at the end.
_AS_TEXT: list[tuple[type, Callable[[Any], str], Callable[[str], Any]]] = [
    (datetime, datetime.isoformat, datetime.fromisoformat),
    (date, date.isoformat, date.fromisoformat),
    (time, time.isoformat, time.fromisoformat),
    (Decimal, str, Decimal),
    (int, hex, partial(int, base=16)),  # beyond 64 bits
    (UUID, str, UUID),
    (timedelta, lambda span: str(span // _TICK), lambda text: int(text) * _TICK),
]
_SUBCLASSED: list[tuple[type, Callable[[Any], Any]]] = [
    (str, str.__str__),
    (float, float),
    (list, list),
    (Mapping, dict),
]


def value_writer() -> Callable[[Any], bytes]:
    """A function from a value to its bytes, for use by one thread.

    It raises `ValueError` for what it cannot store.
    """
    packer = msgpack.Packer(default=_extend, strict_types=True, unicode_errors="surrogatepass")
    write: Callable[[Any], bytes] = packer.pack
    return write


def read_value(data: bytes) -> Any:
    return msgpack.unpackb(
        data, ext_hook=_restore, strict_map_key=False, unicode_errors="surrogatepass"
    )


def _extend(value: Any) -> Any:
    if isinstance(value, Enum):
        value = value.value
    if hasattr(value, "__array_interface__"):  # which spares importing NumPy
        is_moment = value.dtype.kind == "M"  # in nanoseconds it would come out as a number
        value = (value.astype("datetime64[us]") if is_moment else value).tolist()
    if value is None or isinstance(value, bool | bytes):
        return value
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return int(value)
    if isinstance(value, tuple):
        return msgpack.ExtType(_TUPLE, value_writer()(list(value)))
    for code, (kind, to_text, _) in enumerate(_AS_TEXT, 1):
        if isinstance(value, kind):
            return msgpack.ExtType(code, to_text(value).encode())
    for kind, to_plain in _SUBCLASSED:
        if isinstance(value, kind):
            return to_plain(value)
    raise InputError(f"{describe(value)} is not a type that can be stored")


def _restore(code: int, data: bytes) -> Any:
    return tuple(read_value(data)) if code == _TUPLE else _AS_TEXT[code - 1][2](data.decode())
