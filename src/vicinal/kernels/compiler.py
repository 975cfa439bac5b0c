"""How kernels are compiled, and where the machine code is kept.

Kernels run without Numba's runtime: they cannot allocate, and in exchange they count no
references and compile in half the time. Their callers hand them every array that they write to.
"""

import gc
import logging
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash
from numba.core import caching, compiler, event

from vicinal.installation import cache_root

Function = TypeVar("Function", bound=Callable[..., Any])

_IS_COMPILED = re.compile(rb"\n@(kernel|helper|reduction|routine)")
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls: on first use, and once for each installation."""
    compiled = numba.njit(**_OPTIONS)(function)
    if folder := _cache_folder():
        # Numba reads this setting only here, so other users of Numba keep their own.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _Cache(function)
        finally:
            numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a step that only kernels call. It becomes part of each of them."""
    return _step(function, forceinline=True)


def reduction(function: Function) -> Function:
    """Compile a step that sums floats in whatever order is fastest: the same one on every call."""
    return _step(function, fastmath={"reassoc", "contract"})


def routine(function: Function) -> Function:
    """Compile a large step that only kernels call, and that is too slow to compile in place."""
    return _step(function)


def plain(compiled: Function) -> Function:
    """A helper as plain Python, for the odd value."""
    return cast(Function, cast(Any, compiled).py_func)


def _step(function: Function, **options: Any) -> Function:
    options |= {"no_cpython_wrapper": True, "pipeline_class": _StepCompiler}
    step = numba.njit(**_OPTIONS, **options)(function)
    step._insert = lambda *_: None  # which would let Python call it
    return cast(Function, step)


class _StepCompiler(compiler.Compiler):  # type: ignore[misc]
    """Stops short of machine code, a seventh of the time: each kernel makes its own of a step."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = library = state.targetctx.codegen().create_library(function.__name__)
        library._finalize_final_module = partial(setattr, library, "_finalized", True)
        result = super().compile_extra(function)._replace(entry_point=object())
        state.targetctx.insert_user_function(result.entry_point, result.fndesc, [library])
        return result


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> object:
        # Numba would first set up its whole compiler, which is a third of a short process's time.
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):  # a full disk is no reason to refuse a search
            super().save_overload(signature, compiled)


@cache
def _cache_folder() -> Path | None:
    """A writable folder named after the sources, as Numba misses edits to a kernel's callees."""
    digest = xxhash.xxh3_64()
    for path in sorted(Path(__file__).parents[1].glob("*/*.py")):
        source = path.read_bytes()
        if path.parent.name in ("kernels", "text") or _IS_COMPILED.search(source):
            digest.update(source)
    folder = cache_root() / f"kernels-{digest.hexdigest()}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    return None


@cache
def _announce() -> None:
    how_often = (
        "only once"
        if _cache_folder()
        else "on every run until VICINAL_CACHE names a writable folder"
    )
    logging.getLogger("vicinal").warning(
        "vicinal is compiling its kernels. That takes some seconds, %s.", how_often
    )


class _Watcher(event.Listener):  # type: ignore[misc]
    """Announces our compiling, and spares it the garbage collector, which would add a tenth."""

    def __init__(self) -> None:
        self._paused_for: object = None  # Numba's lock lets one thread compile at a time

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("vicinal."):
            _announce()
            if gc.isenabled():
                self._paused_for = started.data
                gc.disable()

    def on_end(self, ended: event.Event) -> None:
        if ended.data is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _Watcher())
