"""Value labels and user-missing codes, and the levels that they make."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from factormap.errors import listing
from factormap.sources.non_answers import CODES, means_no_answer
from factormap.sources.values import MOST_CODES, label, non_answer


@dataclass(frozen=True)
class Codes:
    """What a file says of one variable's codes."""

    labels: dict[Any, str]
    missing: list[dict[str, Any]]
    """SPSS's ranges of user-missing codes."""
    numeric: bool
    nominal: bool = False
    """Whether the file says that the codes are names, and can be believed."""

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

    def completed(self, seen: set[Any]) -> Codes:
        """With the non-answers that a label gives away, though the file does not declare them.

        Among categories, "Don't know" on the next code is an answer like the others.
        """
        if not self.numeric:
            return self
        labelled = {
            code: text for code, text in self.labels.items() if not self.is_non_answer(code)
        }
        found = {code for code, text in labelled.items() if means_no_answer(text)}
        far = {
            code for code, text in labelled.items() if code in CODES and not re.search(r"\d", text)
        }
        answers = {code for code in seen if not self.is_non_answer(code)} - found
        if self._declaring(found).is_categorical(seen):
            steps = (answers | labelled.keys()) - found
            found = {
                code
                for code in found
                if code < 0 <= min(steps, default=0)
                or code in CODES
                or code - 1 not in steps | found
            }
        elif measured := answers - far:
            found |= {code for code in far if not min(measured) - 1 <= code <= max(measured) + 1}
        return self._declaring(found)

    def _declaring(self, codes: set[Any]) -> Codes:
        return replace(self, missing=[*self.missing, *({"lo": own, "hi": own} for own in codes)])

    def is_categorical(self, seen: set[Any]) -> bool:
        """Whether labels name the answers, or at least both ends of a short scale."""
        if not self.numeric:
            return True
        answers = sorted(code for code in seen if not self.is_non_answer(code))
        named = sorted(code for code in self.labels if not self.is_non_answer(code))
        short = len(answers) <= MOST_CODES and all(float(code).is_integer() for code in answers)
        if self.nominal and short and len(answers) > 1:
            return True
        if not named:
            return False
        covered = len(set(answers).intersection(named))
        if covered == len(answers) or (covered > 2 and covered > len(answers) / 2):
            return True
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
        names = {
            c: name if uses[name] == 1 else f"{name} ({plain[c]})" for c, name in names.items()
        }
        return {c: non_answer(name) if self.is_non_answer(c) else name for c, name in names.items()}

    def are_steps(self, codes: Iterable[Any]) -> bool:
        """Whether the answers' codes rise by one, so that their order is all that they say."""
        steps = [
            code
            for code in codes
            if not (self.is_non_answer(code) or means_no_answer(self.labels.get(code, "")))
        ]
        return self.numeric and all(b == a + 1 for a, b in pairwise(steps))

    def listed(self, codes: set[Any]) -> str:
        """Some codes with their labels, for a note."""
        return listing(sorted(f"{label(c)} {self.labels.get(c, '')}".strip() for c in codes))
