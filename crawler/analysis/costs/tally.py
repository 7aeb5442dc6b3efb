"""A number for each file, stored as bit sets so that a sum over many files needs no loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from operator import or_

from crawler.analysis.graph.walks import bit_set


@dataclass(frozen=True, slots=True)
class Tally:
    """Bit-sliced counters: `digits[n]` is the bit set of the files whose number has bit n set."""

    digits: Sequence[int] = ()

    @classmethod
    def of(cls, numbers: Sequence[int]) -> "Tally":
        digits = range(max(numbers, default=0).bit_length())
        return cls(
            [bit_set(f for f, n in enumerate(numbers) if n >> digit & 1) for digit in digits]
        )

    @classmethod
    def each(cls, files: int, number: int) -> "Tally":
        """`number` for each of `files`, and 0 for the rest."""
        return cls([files if number >> digit & 1 else 0 for digit in range(number.bit_length())])

    def __add__(self, other: "Tally") -> "Tally":
        digits, carry = [], 0
        for left, right in zip_longest(self.digits, other.digits, fillvalue=0):
            either = left ^ right
            digits.append(either ^ carry)
            carry = left & right | either & carry
        return Tally([*digits, carry] if carry else digits)

    def within(self, files: int) -> "Tally":
        return Tally([bits & files for bits in self.digits])

    def nonzero(self) -> int:
        """The files whose number is not 0."""
        return reduce(or_, self.digits, 0)

    def total(self) -> int:
        return sum(bits.bit_count() << digit for digit, bits in enumerate(self.digits))
