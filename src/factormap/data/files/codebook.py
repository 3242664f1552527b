"""Value labels and user-missing codes, and the levels that they make."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from factormap.data.kinds import MOST_CODES
from factormap.data.values import label
from factormap.errors import listing


@dataclass(frozen=True)
class Codebook:
    """What a file says of one variable's codes."""

    labels: dict[Any, str]
    missing: list[dict[str, Any]]
    """SPSS's ranges of user-missing codes."""
    numeric: bool

    @property
    def declared(self) -> list[Any]:
        """The codes that have a label, or start a missing range."""
        return [*self.labels, *(bounds["lo"] for bounds in self.missing)]

    def is_non_answer(self, code: Any) -> bool:
        if self.numeric and isinstance(code, str):  # .a to .z in Stata and SAS
            return True
        return any(
            isinstance(code, str) == isinstance(bounds["lo"], str)
            and bounds["lo"] <= code <= bounds["hi"]
            for bounds in self.missing
        )

    def is_categorical(self, seen: set[Any]) -> bool:
        """Whether labels name the answers, or at least both ends of a short scale."""
        if not self.numeric:
            return True
        answers = sorted(code for code in seen if not self.is_non_answer(code))
        named = sorted(code for code in self.labels if not self.is_non_answer(code))
        if not named:
            return False
        covered = len(set(answers).intersection(named))
        if covered == len(answers) or (covered > 2 and covered > len(answers) / 2):
            return True
        short = len(answers) <= MOST_CODES and all(float(code).is_integer() for code in answers)
        ends_named = named[0] <= answers[0] + 1 and named[0] < answers[-1] <= named[-1]
        return short and covered > 1 and ends_named

    def levels(self, seen: set[Any]) -> dict[Any, str]:
        """Each code's level, in code order, with non-answers last."""
        codes = sorted(
            seen | self.labels.keys(), key=lambda c: (self.is_non_answer(c), isinstance(c, str), c)
        )
        plain = {c: f".{c}" if self.numeric and isinstance(c, str) else label(c) for c in codes}
        names = {code: self.labels.get(code, "").strip() or plain[code] for code in codes}
        uses = Counter(names.values())
        return {c: name if uses[name] == 1 else f"{name} ({plain[c]})" for c, name in names.items()}

    def listed(self, codes: set[Any]) -> str:
        """Some codes with their labels, for a note."""
        return listing(sorted(f"{label(c)} {self.labels.get(c, '')}".strip() for c in codes))
