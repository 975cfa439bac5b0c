"""The commonest request, answered without the framework, which would take longer than the search.

It takes only what is sure to be valid and quick. All else goes on to the routes and their threads.
"""

import re
from urllib.parse import unquote_to_bytes

from starlette.types import ASGIApp, Receive, Scope, Send

from vicinal.errors import VicinalError
from vicinal.server.guard import route_of
from vicinal.server.replies import failure, send_json
from vicinal.server.service import Answer, Service, listed

_PLAIN = re.compile(rb"(?:q=(?P<q>[^&]{0,600})|k=(?P<k>[1-9]\d?)|(?P<mode>mode=keyword))(?:&|\Z)")


class Shortcut:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_search = route_of(scope) == "/api/search" and scope.get("method") == "GET"
        try:
            status, answer = 200, self._answer(scope["query_string"]) if is_search else None
        except VicinalError as error:
            status, answer = failure(error)
        await (send_json(send, status, answer) if answer else self._app(scope, receive, send))

    def _answer(self, query_string: bytes) -> Answer | None:
        if self._service.reranker or not (asked := _parsed(query_string)):
            return None
        if "mode" not in asked and self._service.collection.has_vectors:
            return None
        query = unquote_to_bytes(asked["q"].replace(b"+", b" ")).decode(errors="replace")
        hits = self._service.collection.search(query, int(asked.get("k", 10)), "keyword")
        return {"hits": listed(hits), "query": query}


def _parsed(query_string: bytes) -> dict[str, bytes] | None:
    asked, at = {}, 0
    while found := _PLAIN.match(query_string, at):
        name = str(found.lastgroup)
        asked[name], at = found[name], found.end()
    return asked if at == len(query_string) and "q" in asked else None
