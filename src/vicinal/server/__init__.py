"""A collection over HTTP, with a page to search it."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.server.app import create_app
    from vicinal.server.running import serve

__all__ = ["create_app", "serve"]

__getattr__ = lazy_names(__name__, {"create_app": "app", "serve": "running"}, extra="serve")
