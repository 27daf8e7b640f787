"""The decorator that compiles a kernel.

Each NumPy function that a kernel calls is compiled with it, and `sum(axis=…)` or `np.diff` alone
takes seconds, so kernels keep to loops. Each new type of argument compiles a kernel again.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

from numba import njit

from crowdtally.notices import warn

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use, keep the machine code on disk, and let other threads run meanwhile.

    Numba keeps it beside the source, or in the user's cache folder if that is read-only.
    """
    compiled = partial(njit, function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return cast("_Function", compiled(cache=True))
    except RuntimeError:
        _warn_of_no_cache()
        return cast("_Function", compiled())


@cache
def _warn_of_no_cache() -> None:
    warn(
        "Neither crowdtally's own folder nor your cache folder can be written to, so its code is "
        "compiled on every run. Set NUMBA_CACHE_DIR to a folder that can."
    )
