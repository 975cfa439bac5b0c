"""Listening on a port."""

import gc
import os
import socket
from collections.abc import Callable, Iterable
from typing import Any

import uvicorn

from vicinal.collection import Collection
from vicinal.errors import InputError, VicinalError
from vicinal.server.app import create_app
from vicinal.server.guard import is_loopback
from vicinal.server.memory import map_large_blocks
from vicinal.server.service import Service

_YOUNG_OBJECTS = 20_000  # more than replies hold at once, so that these start no collection
_PATIENCE = 5  # seconds for requests to finish, on stopping


def serve(
    collection: Collection,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    allow_hosts: Iterable[str] = (),
    on_ready: Callable[[str], None] = print,
    **settings: Any,
) -> None:
    """Until it is interrupted. `on_ready` is told its address; the settings are `create_app`'s."""
    if not is_loopback(host):
        if not token:
            raise InputError(
                f"listening on {host} needs a token: set VICINAL_TOKEN, or give --token"
            )
        allow_hosts = [*allow_hosts, host, socket.gethostname(), f"{socket.gethostname()}.local"]
    map_large_blocks()
    app = create_app(collection, token=token, allow_hosts=allow_hosts, **settings)
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            listener.bind((host, port))
            _warm(app.state.service, settings.get("write", False))
            listener.listen()
        except (OSError, TypeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise VicinalError(f"cannot listen on {host}, port {port}: {reason}") from None
        gc.freeze()  # what has been imported need never be looked through again
        gc.set_threshold(_YOUNG_OBJECTS)
        shown = {"0.0.0.0": socket.gethostname(), "::": socket.gethostname()}.get(host, host)
        on_ready(f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/")
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # queries are private
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_PATIENCE,
        )
        uvicorn.Server(config).run([listener])


def _warm(service: Service, will_write: bool) -> None:
    """Ask a little of everything, so that no request waits for a kernel or a model to load."""
    facts, text = service.info(), "warm up ERR-1 ёж 茶"
    if will_write:
        Collection.create(semantic="lsi" if facts["semantic"] == "lsi" else None).add([text] * 2)
    collection = service.collection
    if first := next(iter(collection), None):
        text = f"{first.title[:100]} {first.text[:100]} {text}"
        collection.similar(first.id).to_dicts()
        collection.explain(text, first.id)
    for mode in facts["modes"]:
        for query in (text, f'"{text}"', f"{text} -not wa*"):
            collection.search(query, mode=mode, syntax=True).to_dicts()
    collection.facets(text)
    collection.suggest(f"{text} wramup")
