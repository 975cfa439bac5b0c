"""The inverted index: building it, reading it, and exact top-k BM25 over it."""
