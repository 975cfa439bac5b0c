"""Who may ask, and how much: checked before anything else reads a request."""

import re
from collections.abc import Iterable
from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vicinal.errors import InputError
from vicinal.server.replies import RefusalError, failure, send_json

LARGEST_BODY = 32 << 20  # bytes of documents
LARGEST_QUESTION = 1 << 20  # bytes of any other body
SHORTEST_TOKEN = 12

_HOST = re.compile(rb"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_token(token: str | None) -> None:
    if token is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise InputError(
            f"a token must be {SHORTEST_TOKEN} or more ASCII characters, with no spaces"
        )


class Guard:
    """A page on another site can make a browser ask, under that site's origin or its host name.

    `hosts` are the names to answer to, besides loopback's. With a token, any address will do too.
    """

    def __init__(
        self, app: ASGIApp, token: str | None, hosts: Iterable[str], is_writable: bool
    ) -> None:
        self._app, self._token, self._is_writable = app, token and token.encode(), is_writable
        self._hosts = {_name_in(host.lower().encode()) for host in hosts}
        self._is_ours = lru_cache(64)(self._is_our_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                self._check(scope, headers := dict(scope["headers"]))
                if scope["method"] == "POST":
                    most = LARGEST_BODY if route_of(scope) == "/api/documents" else LARGEST_QUESTION
                    receive = _replaying(await _body(receive, headers, most), receive)
            except RefusalError as refusal:
                await send_json(send, *failure(refusal))
                return
        await self._app(scope, receive, send)

    def _check(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        if not self._is_ours(host := headers.get(b"host", b"").lower()):
            raise RefusalError(403, "the Host header is not this server's; see --allow-host")
        if not (path := route_of(scope)).startswith("/api/"):
            return
        origin = headers.get(b"origin")
        is_foreign = headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin")
        if is_foreign or (origin is not None and origin.lower().partition(b"://")[2] != host):
            raise RefusalError(403, "requests from other origins are refused")
        if self._token and path != "/api/health":
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not compare_digest(given.strip(), self._token):
                raise RefusalError(401, "this needs the header Authorization: Bearer TOKEN")
        if (
            path == "/api/documents"
            and scope["method"] in ("POST", "DELETE")
            and not self._is_writable
        ):
            raise RefusalError(403, "the server is read-only; start it with --write and a token")

    def _is_our_host(self, header: bytes) -> bool:
        if not (name := _name_in(header)):
            return False
        is_address = ":" in name or bool(re.fullmatch(r"[\d.]+", name))
        return name in self._hosts or is_loopback(name) or (is_address and bool(self._token))


def route_of(scope: Scope) -> str:
    """The path within the application, wherever that is mounted."""
    path, root = scope.get("path", ""), scope.get("root_path", "")
    return str(path[len(root) :] if path.startswith(f"{root}/") else path)


def _name_in(host: bytes) -> str | None:
    found = _HOST.fullmatch(host)
    return (found[1] or found[2]).decode() if found else None


async def _body(receive: Receive, headers: dict[bytes, bytes], most: int) -> bytes:
    stated, body = headers.get(b"content-length", b""), bytearray()
    is_too_large = stated.isdigit() and (len(stated) > 20 or int(stated) > most)
    while not is_too_large:
        if (message := await receive())["type"] != "http.request":
            raise RefusalError(400, "the body was cut short")
        body += message.get("body", b"")
        if not (is_too_large := len(body) > most) and not message.get("more_body"):
            return bytes(body)
    raise RefusalError(413, f"the body is larger than {most >> 20} MB")


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
