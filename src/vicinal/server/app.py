"""The FastAPI application."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

import vicinal
from vicinal.collection import Collection
from vicinal.collection.reranking import Rerank, Reranking
from vicinal.errors import InputError, VicinalError
from vicinal.server import schemas
from vicinal.server.guard import Guard, check_token
from vicinal.server.replies import SAFE_HEADERS, failure, to_bytes
from vicinal.server.service import Service
from vicinal.server.shortcut import Shortcut

_PAGE_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
}
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Reply(Response):
    media_type = "application/json"

    def __init__(self, content: Any, status_code: int = 200, **settings: Any) -> None:
        super().__init__(
            content if isinstance(content, bytes) else to_bytes(content), status_code, **settings
        )
        self.raw_headers += SAFE_HEADERS


def create_app(
    collection: Collection,
    *,
    token: str | None = None,
    write: bool = False,
    allow_hosts: Iterable[str] = (),
    rerank: Rerank = None,
    rerank_depth: int | None = None,
    name: str | None = None,
) -> FastAPI:
    """With a `token`, all the API but its health asks for it. `allow_hosts` are more names."""
    check_token(token)
    if write and not token:
        raise InputError("writing needs a token: set VICINAL_TOKEN, or give --token")
    reranking = Reranking.of(rerank, rerank_depth, 1)
    reranker = reranking.model if reranking else None
    name = name or (collection.path.name if collection.path else "vicinal")
    app = FastAPI(
        title="Vicinal",
        version=vicinal.__version__,
        docs_url=None,  # those pages load their scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(
            (VicinalError, RequestValidationError, HTTPException), _refuse
        ),
    )
    app.state.service = service = Service(collection, name, reranker, rerank_depth, write)
    app.include_router(
        _routes(service),
        prefix="/api",
        dependencies=[Security(HTTPBearer(auto_error=False))] if token else [],
        responses={status: {"model": schemas.Failure} for status in ("4XX", 422, 503)},
    )
    for file in Path(__file__).with_name("static").iterdir():
        if file.suffix in _TYPES:
            app.add_route(
                "/" if file.name == "index.html" else f"/{file.name}",
                _serving(file),
                include_in_schema=False,
            )
    app.add_middleware(Shortcut, service)
    app.add_middleware(Guard, token, list(allow_hosts), write)
    return app


def _routes(service: Service) -> APIRouter:
    """Each returns a finished `Reply`, so its model only documents it."""
    api, writing = (
        APIRouter(),
        asyncio.Lock(),
    )  # writers wait here, and leave the threads to readers

    @api.get("/search", response_model=schemas.Found)
    def search(asked: Annotated[schemas.Search, Query()]) -> Reply:
        """The best documents for a query."""
        return Reply(service.search(asked))

    @api.post("/search", response_model=schemas.Results)
    def search_many(asked: schemas.Batch) -> Reply:
        """The best documents for each of several queries."""
        return Reply(service.search_many(asked))

    @api.get("/similar", response_model=schemas.Hits)
    def similar(asked: Annotated[schemas.Similar, Query()]) -> Reply:
        """The other documents most like one."""
        return Reply(service.similar(asked))

    @api.get("/facets", response_model=schemas.Facets)
    def facets(asked: Annotated[schemas.Count, Query()]) -> Reply:
        """The commonest values of metadata among the hits."""
        return Reply(service.facets(asked))

    @api.get("/suggest", response_model=schemas.Suggestion)
    def suggest(q: Annotated[str, Query(max_length=schemas.LONGEST_QUERY)]) -> Reply:
        """The query with its unknown words corrected."""
        return Reply({"suggestion": service.collection.suggest(q)})

    @api.get("/explain", response_model=schemas.Explanation)
    def explain(asked: Annotated[schemas.Explain, Query()]) -> Reply:
        """How a document's score comes about, before any reranking."""
        return Reply(service.explain(asked))

    @api.get("/map", response_model=schemas.Points)
    def sample_map() -> Reply:
        """A sample of the documents, on a flat map of their vectors."""
        return Reply(service.map(None))

    @api.post("/map", response_model=schemas.Points)
    def place_on_map(asked: schemas.Ids) -> Reply:
        """Some documents, on the same map."""
        return Reply(service.map(asked.ids))

    @api.get("/documents", response_model=schemas.Document)
    def get(id: str) -> Reply:
        """A whole document."""
        return Reply(service.document(id))

    @api.post("/documents", response_model=schemas.Change)
    async def add(asked: schemas.Additions) -> Reply:
        """Add documents, or replace those with the same ids, in one commit."""
        async with writing:
            return Reply(await run_in_threadpool(service.add, asked))

    @api.delete("/documents", response_model=schemas.Change)
    async def delete(id: Annotated[list[str], Query(max_length=schemas.MOST_HITS)]) -> Reply:
        """Delete those of the ids that exist, in one commit."""
        async with writing:
            return Reply(await run_in_threadpool(service.delete, id))

    @api.get("/info", response_model=schemas.Info)
    def info() -> Reply:
        """Counts and settings."""
        return Reply(service.info())

    @api.get("/health", response_model=schemas.Health)
    async def health() -> Reply:
        """Whether the collection can be read. It needs no token."""
        len(service.collection)
        return Reply({"status": "ok"})

    return api


def _serving(file: Path) -> Any:
    content = file.read_bytes()

    async def respond(_: Request) -> Reply:
        return Reply(content, media_type=_TYPES[file.suffix], headers=_PAGE_HEADERS)

    return respond


async def _refuse(_: Request, error: Exception) -> Reply:
    """One shape for every error. It never repeats the input, which JSON may be unable to hold."""
    if isinstance(error, VicinalError):
        status, content = failure(error)
        return Reply(content, status)
    if isinstance(error, HTTPException):
        return Reply({"error": error.detail}, error.status_code, headers=error.headers)
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"][1:3] or first["loc"]))
    return Reply({"error": f"{place:.100}: {first['msg']}"}, 422)
