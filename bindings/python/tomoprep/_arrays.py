"""Converts NumPy and GPU arrays to the forms that the native code takes."""

import importlib
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tomoprep._errors import UsageError

# An array of NumPy, CuPy, PyTorch or any other library that has DLPack.
Array = Any

NATIVE_TYPES = ("uint8", "uint16", "int16", "uint32", "int32", "float32")
DLPACK_GPUS = (2, 13)  # DLPack's device types for CUDA device memory and managed memory.
DLPACK_DEFAULT_STREAM = 1
DLPACK_NO_STREAM = -1


def gpu_of(array: object) -> int | None:
    """The number of the GPU that the array is on, or None for the host."""
    locate = getattr(array, "__dlpack_device__", None)
    if locate is None or isinstance(array, np.ndarray):
        return None
    kind, number = locate()
    return int(number) if kind in DLPACK_GPUS else None


def type_name(dtype: DTypeLike) -> str:
    """The NumPy name of a NumPy or PyTorch type."""
    text = str(dtype)
    try:
        return np.dtype(text.removeprefix("torch.") if text.startswith("torch.") else dtype).name
    except TypeError as error:
        raise UsageError(f"the type {text} cannot be used here") from error


def working_type(dtype: DTypeLike) -> str:
    """The type that the kernels read: one of NATIVE_TYPES as it is, and float32 for the rest."""
    name = type_name(dtype)
    if np.dtype(name).kind not in "buif":
        raise UsageError(f"pixels must be real numbers, not {name}")
    return name if name in NATIVE_TYPES else "float32"


def stored_type(dtype: DTypeLike) -> str:
    """The type to plan for. An integer type keeps its name, which says that the values are counts
    and where they saturate. Any other becomes its working type."""
    name = type_name(dtype)
    return name if np.dtype(name).kind in "iu" else working_type(dtype)


def as_array(array: object) -> Array:
    return np.asarray(array) if gpu_of(array) is None else array


def as_stack(array: Array, what: str) -> Array:
    if array.ndim not in (2, 3):
        raise UsageError(f"{what} must have 2 or 3 dimensions, not the shape {tuple(array.shape)}")
    return array if array.ndim == 3 else array[None]


def on_host(array: object) -> NDArray[Any]:
    """The array on the host, contiguous and in its working type."""
    given: Any = array
    if gpu_of(given) is not None:
        given = given.get() if hasattr(given, "get") else given.cpu()
    host = np.asarray(given)
    return np.require(host, working_type(host.dtype), ["C_CONTIGUOUS", "ALIGNED"])


def exported(stack: Array, stream: int = DLPACK_DEFAULT_STREAM) -> object:
    """Exports a GPU array by DLPack, ordered before `stream` of its own GPU. The pipeline waits for
    the default one. A host array is returned as it is."""
    if gpu_of(stack) is None:
        return stack
    with _on_own_gpu(stack):
        return stack.__dlpack__(stream=stream)


def _on_own_gpu(array: Array) -> AbstractContextManager[object]:
    """Both libraries export an array against the streams of the current GPU, whichever it is on."""
    scope: AbstractContextManager[object] = nullcontext()
    if _library_of(array) == "torch":
        scope = importlib.import_module("torch").cuda.device(array.device)
    elif _library_of(array) == "cupy":
        scope = array.device
    return scope


def _library_of(array: Array) -> str:
    """A subclass, such as one of MONAI's tensors, belongs to its base's library."""
    names = [kind.__module__.partition(".")[0] for kind in type(array).__mro__]
    return next((name for name in names if name in ("torch", "cupy")), names[0])


def empty_beside(array: Array, shape: tuple[int, ...], dtype: str) -> Array:
    """A new array of the same library as `array`, on the same GPU."""
    library = importlib.import_module(_library_of(array))
    if library.__name__ == "torch":
        return library.empty(shape, dtype=getattr(library, dtype), device=array.device)
    if library.__name__ == "cupy":
        with array.device:
            return library.empty(shape, dtype)
    raise UsageError("give `out`, on the GPU: only CuPy's and PyTorch's arrays can be made here")


def copy_beside(array: Array, host: NDArray[Any]) -> Array:
    """A copy of `host` in the same library as `array`, on the same GPU."""
    copy = empty_beside(array, host.shape, host.dtype.name)
    if hasattr(copy, "set"):
        with copy.device:
            copy.set(host)
        return copy
    return copy.copy_(importlib.import_module("torch").from_numpy(host))
