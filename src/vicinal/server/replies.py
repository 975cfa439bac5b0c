"""What every reply has in common."""

import json
import logging
from typing import Any

import orjson
from starlette.types import Send

from vicinal.errors import InputError, ModelError, VicinalError
from vicinal.interchange.json_values import in_json_types

Headers = list[tuple[bytes, bytes]]

SAFE_HEADERS: Headers = [
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class RefusalError(VicinalError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def to_bytes(value: object) -> bytes:
    try:
        return orjson.dumps(value, in_json_types, orjson.OPT_PASSTHROUGH_DATETIME)
    except orjson.JSONEncodeError:  # halves of characters, huge numbers, keys that are not text
        return json.dumps(in_json_types(value)).encode()


def failure(error: VicinalError) -> tuple[int, dict[str, str]]:
    """What is wrong on this side goes only to the log, as it names paths."""
    if isinstance(error, RefusalError):
        return error.status, {"error": str(error)}
    if isinstance(error, InputError) and not isinstance(error, ModelError):
        return 400, {"error": str(error)}
    logging.getLogger("vicinal").error("error: %s", error)
    return 503, {"error": "the collection or its model is not available; see the server's log"}


async def send_json(send: Send, status: int, value: Any) -> None:
    body = to_bytes(value)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": status, "headers": headers + SAFE_HEADERS})
    await send({"type": "http.response.body", "body": body})
