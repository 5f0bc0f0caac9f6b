"""Running out of memory, which each library reports in its own way."""

import os
import re
import sys
from types import TracebackType

from kgcap.errors import TOLD, KgcapError

REMEDY = (
    "Close other programs, run fewer jobs at once with --cores, or raise the job's limit. "
    "For training, lower `training.passes_at_once` or choose a smaller model."
)
_GPU_REMEDY = (
    "Stop other programs on it, choose a smaller model, or hide it with CUDA_VISIBLE_DEVICES=. "
    "For training, lower `training.passes_at_once`."
)
_ON_GPU = re.compile(r"(CUDA|MPS|HIP)\b.{0,40}out of memory|CU(BLAS|DNN)_STATUS_ALLOC_FAILED")
_ON_HOST = re.compile(
    r"(can't|cannot|failed to|unable to) allocate memory|bad_alloc|memory allocation failed"
    r"|failed to map segment|can't start new thread",
    re.IGNORECASE,
)


def explain_memory(error: BaseException | None) -> str | None:
    """The cause and remedy if too little memory is behind the error, whatever has been made of it since."""
    while error is not None:
        if _ON_GPU.search(text := str(error)):
            return f"The GPU is out of memory. {_GPU_REMEDY}"
        if isinstance(error, MemoryError) or (not isinstance(error, KgcapError) and _ON_HOST.search(text)):
            return " ".join(["Out of memory.", REMEDY, *getattr(error, "__notes__", [])])
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return None


def tell_when_uncaught() -> None:
    """For a job's imports and a training's other processes, which no handler of kgcap's surrounds."""
    usual = sys.excepthook

    def tell(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if message := explain_memory(error):
            print(f"error: {message}", file=sys.stderr, flush=True)
            os._exit(TOLD)
        usual(kind, error, trace)

    sys.excepthook = tell
