"""Codes for text with few distinct values, several times faster than a general hash table.

A string is known by its length and by its first and last 8 bytes, which are the whole of it up to
16 bytes. Those are read without a branch on the length; only a longer string has more to compare.
"""

import numpy as np

from factormap.core.batch import Array
from factormap.core.kernels.machine import kernel, word_at

MOST = 250
LONGEST = 256
SLOT_BITS = 12
MASKS = np.array([256 ** min(length, 8) - 1 for length in range(LONGEST + 1)], np.uint64)
TAILS = np.maximum(np.arange(LONGEST + 1) - 8, 0)


class StringCodes:
    """Numbers the distinct strings of some Arrow buffers, in the order in which they come."""

    def __init__(self) -> None:
        self._slots = np.zeros(2**SLOT_BITS, np.uint8)
        self._keys = np.zeros((MOST + 1, 3), np.uint64)
        self._texts = np.zeros((MOST + 1, LONGEST + 8), np.uint8)
        self._count = 0

    def code(self, offsets: Array, data: Array, out: Array) -> bool:
        """Write the codes to `out`. False if the strings are too many or too long."""
        self._count = _code(offsets, data, self._slots, self._keys, self._texts, self._count, out)
        return self._count >= 0

    @property
    def strings(self) -> list[bytes]:
        return [self._texts[k, : self._keys[k, 0]].tobytes() for k in range(1, self._count + 1)]


@kernel
def _code(
    offsets: Array, data: Array, slots: Array, keys: Array, texts: Array, count: int, out: Array
) -> int:
    ends = offsets[1:]
    for i in range(len(out)):
        start, length = offsets[i], ends[i] - offsets[i]
        if start < 0 or not 0 <= length <= min(LONGEST, len(data) - start):
            return -1
        if start + 8 <= len(data):
            mask = MASKS[length]
            first, last = word_at(data, start) & mask, word_at(data, start + TAILS[length]) & mask
        else:
            first = np.uint64(0)
            for j in range(length):
                first |= np.uint64(data[start + j]) << np.uint64(8 * j)
            last = first
        mixed = (first + last * np.uint64(31) + np.uint64(length)) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.uint16(mixed >> np.uint64(64 - SLOT_BITS))
        while slots[slot]:
            code = slots[slot]
            same = (keys[code, 0] == length) & (keys[code, 1] == first) & (keys[code, 2] == last)
            j = 8
            while j + 8 < length:
                same &= word_at(data, start + j) == word_at(texts, code * (LONGEST + 8) + j)
                j += 8
            if same:
                break
            slot = np.uint16((slot + 1) % 2**SLOT_BITS)
        if not slots[slot]:
            if count == MOST:
                return -1
            count += 1
            slots[slot] = count
            keys[count, 0], keys[count, 1], keys[count, 2] = length, first, last
            for j in range(length):
                texts[count, j] = data[start + j]
        out[i] = slots[slot] - 1
    return count


@kernel
def translated(codes: Array, table: Array) -> Array:
    """`table[codes]` for bytes, which NumPy would first widen to 8 bytes each."""
    out = np.empty(len(codes), np.int8)
    for i in range(len(codes)):
        out[i] = table[codes[i]]
    return out
