"""Text to tokens: scanning, normalising, stemming, and what is made from token offsets."""

from vicinal.text.analyzer import Analyzer, Token
from vicinal.text.snippets import Snippet

__all__ = ["Analyzer", "Snippet", "Token"]
