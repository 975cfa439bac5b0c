"""Speed and quality beside the peers. Run `python -m benchmarks --help`."""

import os

os.environ.setdefault("LANCEDB_LOG", "error")  # or it warns on each query
