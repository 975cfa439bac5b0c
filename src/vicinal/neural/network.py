"""Running a model's graph on rows of tokens.

A batch holds rows of one length, so nothing is padded. It is small enough to stay in one core's
cache, and each thread runs batches of its own, which scales better than sharing each product.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import onnxruntime

from vicinal.errors import ModelError, first_line, one_of
from vicinal.kernels.threads import map_threads, row_slices, thread_count
from vicinal.kernels.types import F32
from vicinal.neural.fetching import Files
from vicinal.neural.preparing import TOKENIZER, prepared
from vicinal.neural.recipes import Recipe
from vicinal.neural.tokenising import Row, Tokeniser

PRECISIONS = ("auto", "int8", "float32")

_BATCH = 384  # tokens
_MOST_ERROR = 0.2  # of 8 bits on the probes, against the spread of their results
_SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]  # the first costs a quarter more


class Network:
    """Threads may share one."""

    def __init__(self, files: Files, recipe: Recipe, precision: str, probe: "Probe") -> None:
        self.recipe, self._name = recipe, files.name
        self._folder = folder = prepared(files)
        try:
            self.tokeniser = Tokeniser(folder / TOKENIZER, recipe.window, recipe.lower_case)
            self._probes = probe(self.tokeniser)
            self.precision = self._safe_precision() if precision == "auto" else precision
            self._session = self._open(self.precision)
        except ModelError:
            raise
        except Exception as error:  # these libraries have no family of errors
            raise self._failure(error) from error

    def run(self, rows: Sequence[Row], threads: int | None) -> F32:
        """The result of each row, of which there must be some."""
        return self._run(self._session, rows, thread_count(threads))

    @cached_property
    def probed(self) -> F32:
        """The results for some texts that have little to do with each other."""
        return self.run(self._probes, None)

    def _run(self, session: Any, rows: Sequence[Row], threads: int) -> F32:
        lengths = [len(row.ids) for row in rows]
        order = sorted(range(len(rows)), key=lengths.__getitem__, reverse=True)
        batches = []
        for length, equals in groupby(order, lengths.__getitem__):
            group = [rows[number] for number in equals]
            batches += [group[part] for part in row_slices(len(group), _BATCH // length or 1)]
        inputs, output = [each.name for each in session.get_inputs()], session.get_outputs()[0].name

        def run_batch(batch: list[Row]) -> F32:
            try:
                feed = {name: _input(name, batch) for name in inputs}
                return self.recipe.finish(session.run([output], feed)[0]).astype(np.float32)
            except Exception as error:
                raise self._failure(error) from error

        results = np.concatenate(map_threads(run_batch, batches, threads))
        if not np.isfinite(results).all():
            raise ModelError(self._name, "it gives values that are no numbers")
        return results[np.argsort(order)]

    def _open(self, precision: str) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        # Without VNNI, x86 would saturate in sums of full-range bytes.
        options.add_session_config_entry("session.x64quantprecision", "1")
        return onnxruntime.InferenceSession(
            self._folder / f"{precision}.onnx",
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=_SLOW_FUSIONS,
        )

    def _safe_precision(self) -> str:
        """Some models have values so uneven that 8 bits spoil them. The verdict is kept."""
        if not (verdict := self._folder / "auto").exists():
            exact, rough = (self._run(self._open(p), self._probes, 1) for p in ("float32", "int8"))
            error = np.linalg.norm(rough - exact) / np.linalg.norm(exact - exact.mean(axis=0))
            verdict.write_text(f"{error}")
        return "int8" if float(verdict.read_text() or "inf") <= _MOST_ERROR else "float32"

    def _failure(self, error: Exception) -> ModelError:
        return ModelError(
            self._name, f"its copy in {self._folder} does not run ({first_line(error)})"
        )


#: Makes the rows that a model is tried on.
Probe = Callable[[Tokeniser], list[Row]]


def load(
    files: Files, read_recipe: Callable[[Files], Recipe], precision: str, probe: Probe
) -> Network:
    return _load(files, read_recipe, one_of("precision", precision, PRECISIONS), probe)


@lru_cache(4)
def _load(
    files: Files, read_recipe: Callable[[Files], Recipe], precision: str, probe: Probe
) -> Network:
    return Network(files, read_recipe(files), precision, probe)


def _input(name: str, batch: list[Row]) -> Any:
    shape = len(batch), len(batch[0].ids)
    match name:
        case "input_ids":
            return np.array([row.ids for row in batch], np.int64)
        case "token_type_ids":
            return np.array([row.types for row in batch], np.int64)
        case "attention_mask":
            return np.ones(shape, np.int64)
        case "position_ids":
            return np.indices(shape, np.int64)[1]
    raise LookupError(f"it takes {name}")
