"""Kernels that become part of their callers before anything is compiled."""

from taems.kernels import Function, kernel


def spliced(function: Function) -> Function:
    """Compile a large helper as part of each kernel that calls it; Python may call it too.

    With `kernel(inline=True)`, every level of a chain of calls optimises all that is below it
    again, which adds seconds to a first simulation.
    """
    dispatcher = kernel()(function)
    getattr(dispatcher, "targetoptions", {})["inline"] = "always"  # none without JIT
    return dispatcher
