"""The commonest request, answered without the framework, which would take longer than the search.

It takes only what is sure to be valid and quick. All else goes on to the routes and their threads.
"""

import asyncio
import re
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes

from starlette.types import ASGIApp, Receive, Scope, Send

from vicinal.collection.hits import dicts_of
from vicinal.errors import VicinalError
from vicinal.server.guard import route_of
from vicinal.server.replies import failure, send_json
from vicinal.server.service import Answer, Service

_PLAIN = re.compile(rb"(?:q=(?P<q>[^&]{0,600})|k=(?P<k>[1-9]\d?)|(?P<mode>mode=keyword))(?:&|\Z)")
_MOST_TOGETHER = 64


@dataclass(eq=False, slots=True)
class _Search:
    query: str
    k: int
    hits: list[Answer] | None = None


class Shortcut:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, self._waiting = app, service, list[_Search]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_search = route_of(scope) == "/api/search" and scope.get("method") == "GET"
        try:
            search = self._plain_search(scope["query_string"]) if is_search else None
            reply = search and (200, await self._answer(search))
        except VicinalError as error:
            reply = failure(error)
        await (send_json(send, *reply) if reply else self._app(scope, receive, send))

    def _plain_search(self, query_string: bytes) -> _Search | None:
        collection = self._service.collection
        if self._service.reranker or collection.is_sharded or not (asked := _parsed(query_string)):
            return None
        if "mode" not in asked and collection.has_vectors:
            return None
        query = unquote_to_bytes(asked["q"].replace(b"+", b" ")).decode(errors="replace")
        return _Search(query, int(asked.get("k", 10)))

    async def _answer(self, search: _Search) -> Answer:
        """Requests that arrive together are searched together, which takes half the time."""
        self._waiting.append(search)
        try:
            await asyncio.sleep(0)
            if search.hits is None:
                alike = [s for s in self._waiting if s.k == search.k and s.hits is None]
                self._run(list(dict.fromkeys([search, *alike[:_MOST_TOGETHER]])))
        finally:
            self._waiting.remove(search)
        return {"hits": search.hits, "query": search.query}

    def _run(self, searches: list[_Search]) -> None:
        collection, (first, *others) = self._service.collection, searches
        if others:
            results = collection.search_many(
                [s.query for s in searches], first.k, "keyword", threads=1
            )
        else:
            results = [collection.search(first.query, first.k, "keyword")]
        for search, hits in zip(searches, dicts_of(results), strict=True):
            search.hits = hits


def _parsed(query_string: bytes) -> dict[str, bytes] | None:
    asked, at = {}, 0
    while found := _PLAIN.match(query_string, at):
        name = str(found.lastgroup)
        asked[name], at = found[name], found.end()
    return asked if at == len(query_string) and "q" in asked else None
