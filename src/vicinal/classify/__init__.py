"""Texts in, labels out."""

from vicinal.classify.classifier import TextClassifier

__all__ = ["TextClassifier"]
