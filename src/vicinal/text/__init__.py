"""Text to tokens: scanning, normalising, stemming, and what is made from token offsets."""

from typing import TYPE_CHECKING

from vicinal.lazy import lazy_names

if TYPE_CHECKING:
    from vicinal.text.analyzer import Analyzer, Token
    from vicinal.text.snippets import Snippet

__all__ = ["Analyzer", "Snippet", "Token"]

# The processes that read files use a little of this package, and should not wait for Numba.
__getattr__ = lazy_names(
    __name__, {"Analyzer": "analyzer", "Token": "analyzer", "Snippet": "snippets"}
)
