"""An array that knows what it is."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tomoprep._arrays import Array


@dataclass(frozen=True, eq=False)
class Scan:
    """A result with its report. Given to `process`, it brings its domain and its geometry along, as
    an output on disk does. To change its values first, use `dataclasses.replace`."""

    array: Array = field(repr=False)
    """(views or slices, rows, columns)."""
    report: dict[str, Any] = field(repr=False)
    """As `run` writes it, but with no hashes."""

    @property
    def domain(self) -> str | None:
        """What the numbers mean, such as "line_integral". None if nothing has declared it."""
        domain: str | None = self.report["output"]["domain"]
        return domain

    @property
    def geometry(self) -> dict[str, Any]:
        """The result's own geometry, with the keys of the configuration's table."""
        geometry: dict[str, Any] = self.report["geometry"]
        return geometry

    @property
    def flags(self) -> dict[int, list[str]]:
        """The flags of each view that has any."""
        return {k: view["flags"] for k, view in enumerate(self.report["views"]) if view["flags"]}

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def __repr__(self) -> str:
        return f"Scan(shape={tuple(self.array.shape)}, domain={self.domain!r}, flags={self.flags})"
