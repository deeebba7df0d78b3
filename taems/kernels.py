"""How hot loops are compiled: lazily, cached on disk where possible, and without the GIL."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(
    *, allocates: bool = False, fastmath: bool = False, inner: bool = False, inline: bool = False
) -> Callable[[Function], Function]:
    """Compile a function with numba on its first call.

    Parameters
    ----------
    allocates
        The function, or one that it calls, creates arrays. The others run without reference
        counting, which otherwise dominates calls that pass tuples of arrays.
    fastmath
        Let sums be reordered so that loops vectorise. Such a kernel must never see NaN or
        infinity.
    inner
        Only other kernels call it, so no time is spent compiling a Python entry point.
    inline
        An inner kernel whose body goes into its callers.
    """

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath=fastmath,
            forceinline=inline,
            no_cpython_wrapper=inner or inline,
            no_cfunc_wrapper=True,
            _nrt=allocates,
        )(function)
        if not numba.config.DISABLE_JIT:
            _cache(dispatcher)
        return cast(Function, dispatcher)

    return compile_lazily


def spliced(function: Function) -> Function:
    """Compile a helper as part of each kernel that calls it.

    It may then return slices of its arguments. For a large helper this also saves seconds of
    compiling, because numba optimises all that is below a call again at every level.
    """
    dispatcher = kernel()(function)
    getattr(dispatcher, "targetoptions", {})["inline"] = "always"  # there are none without JIT
    return dispatcher


def _cache(dispatcher: Any) -> None:
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in every process
        dispatcher.enable_caching()
        # A full disk costs only the cache.
        dispatcher._cache._guard_against_spurious_io_errors = lambda: contextlib.suppress(OSError)
        # numba watches a kernel's own file alone, and would miss a change to one that it imports.
        index, module = dispatcher._cache._cache_file, dispatcher.py_func.__globals__
        imported = {
            other._cache._cache_file._source_stamp
            for other in module.values()
            if isinstance(other, type(dispatcher))
            and other.py_func.__globals__ is not module
            and hasattr(other._cache, "_cache_file")
        }
        index._source_stamp = (index._source_stamp, frozenset(imported))
