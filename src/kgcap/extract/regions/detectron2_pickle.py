"""The one place where a pickle is read: the conversion of Detectron2's published weights to safetensors.

Nothing that the file names is imported. Its arrays are rebuilt from their bytes by the stand-ins here,
because numpy's own constructors can also make arrays of pointers.
"""

import pickle
import re
import shlex
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

from kgcap.errors import KgcapError
from kgcap.store.files import replacing


class _NumberType:
    def __init__(self, code: str, *_: Any) -> None:
        if not re.fullmatch(r"f[248]|[iu][1248]|b1", code):
            raise pickle.UnpicklingError(f"it holds an array of type {code!r}, not of plain numbers")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    values: NDArray[Any]

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        # Python 2 wrote bytes as text.
        self.fill(_latin1(data) if isinstance(data, str) else data, kind, shape, "F" if fortran else "C")

    def fill(self, data: bytes, kind: _NumberType, shape: tuple[int, ...], order: Any) -> "_Array":
        values = np.frombuffer(data, kind.dtype).reshape(shape, order=order)
        self.values = values.astype(kind.dtype.newbyteorder("="), order="C", copy=False)
        return self


def _latin1(text: str, *_: Any) -> bytes:
    return text.encode("latin1")


_STAND_INS = {
    "collections.OrderedDict": OrderedDict,
    "_codecs.encode": _latin1,
    "numpy.dtype": _NumberType,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.numeric._frombuffer": lambda *parts: _Array().fill(*parts),
}


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if stand_in := _STAND_INS.get(f"{module}.{name}".replace("numpy._core.", "numpy.core.")):
            return stand_in
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only numpy arrays are read")


def _is_named_array(name: Any, array: Any) -> bool:
    return isinstance(name, str) and isinstance(array, _Array) and hasattr(array, "values")


def convert(source: Path, output: Path) -> int:
    """Write the arrays of the file's `model` under their own names, and return how many there are."""
    if output.suffix != ".safetensors":
        raise KgcapError(f"{output} must have a name that ends in .safetensors.")
    with source.open("rb") as file:
        try:
            content = _ArraysOnly(file, encoding="latin1").load()
        except Exception as error:  # damaged pickles raise exceptions of many kinds
            raise KgcapError(
                f"Cannot convert {source}: {str(error) or type(error).__name__}. If it is cut short or "
                "damaged, download it again. A .pth file needs no conversion."
            ) from error
    model = content.get("model") if isinstance(content, dict) else None
    if not (isinstance(model, dict) and model and all(map(_is_named_array, model, model.values()))):
        raise KgcapError(
            f"{source} has no named arrays under `model`. Give a trained detector in the layout of "
            "Detectron2's model zoo, not an ImageNet backbone or a Caffe2 file."
        )
    with replacing(output) as partial:
        partial.write_bytes(save({name: array.values for name, array in model.items()}))
    return len(model)


def refuse_pickle(path: Path) -> None:
    if path.suffix.lower() in (".pkl", ".pickle"):
        command = shlex.join(["kgcap", "convert", str(path), str(path.with_suffix(".safetensors"))])
        raise KgcapError(
            f"{path} is a pickle, which can run code when it is read. Run `{command}`, "
            "and set regions.weights to the new file."
        )
