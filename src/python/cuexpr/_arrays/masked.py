"""An array with its validity, in either of the forms that the library reads and writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Masked:
    values: Any
    validity: NDArray[Any]
    """Bools that are true where a value is missing or, with an offset, the bytes of a bitmap."""
    bit_offset: int | None = None

    @staticmethod
    def allocate(values: NDArray[Any], as_bitmap: bool) -> Masked:
        if as_bitmap:
            return Masked(values, np.zeros((values.size + 7) // 8, np.uint8), 0)
        return Masked(values, np.empty_like(values, bool))

    def to_numpy(self) -> np.ma.MaskedArray[Any, Any]:
        mask = self.validity
        if self.bit_offset is not None:
            bits = np.unpackbits(mask, count=self.bit_offset + self.values.size, bitorder="little")
            mask = bits[self.bit_offset :] == 0
        return np.ma.MaskedArray(self.values, mask)


def values_of(operand: Any) -> Any:
    return operand.values if isinstance(operand, Masked) else operand


def as_numpy(operand: Any) -> Any:
    """A masked array for a `Masked`, and anything else as it is."""
    return operand.to_numpy() if isinstance(operand, Masked) else operand
