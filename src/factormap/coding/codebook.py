"""What a survey's values stand for, where the table does not say."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from factormap.arguments import mapping, names
from factormap.core.batch import Name
from factormap.errors import DataError
from factormap.sources.values import label, unmarked


@dataclass(frozen=True)
class Codebook:
    """How to read a survey's values. A model keeps it, and reads new rows by it too.

    Parameters
    ----------
    non_answers : values, or {variable: values}
        Levels or codes that mean "no answer", wherever they occur or in some variables. They are
        passive categories, and gaps among numbers. A variable that has an entry, even an empty one,
        is not searched for other such codes.
    scores : {variable: {level: number}}
        What the levels count for, when the variable is used as a number.

    Examples
    --------
    >>> import factormap as fm
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"a": [1, 2, 3, 5, 4], "b": ["no", "no", "maybe", "yes", "yes"]})
    >>> book = fm.Codebook(non_answers=[99], scores={"b": {"no": 0, "maybe": 1, "yes": 3}})
    >>> fm.PCA(codebook=book).fit(answers).descriptives_["mean"].round(1).tolist()
    [3.0, 1.4]
    """

    non_answers: Any = ()
    scores: Any = None

    def __post_init__(self) -> None:
        given = self.non_answers
        scores = {
            name: {
                label(level): _score(name, value) for level, value in mapping("scores", own).items()
            }
            for name, own in mapping("scores", self.scores).items()
        }
        listed = (
            {name: _labels(own) for name, own in given.items()}
            if isinstance(given, Mapping)
            else _labels(given)
        )
        vars(self).update(non_answers=listed, scores=scores)

    @classmethod
    def given(cls, argument: Any) -> "Codebook":
        """From the `codebook` argument, which Spark holds as a dictionary."""
        if isinstance(argument, Codebook):
            return argument
        if argument is None:
            return NO_CODEBOOK
        if not isinstance(argument, Mapping) or argument.keys() - vars(NO_CODEBOOK).keys():
            raise DataError(f"`codebook` takes a `factormap.Codebook`; got {argument!r}.")
        return cls(**argument)

    @property
    def variables(self) -> list[Name]:
        """Those that have an entry of their own."""
        return [*(self.non_answers if isinstance(self.non_answers, dict) else ()), *self.scores]

    def non_answers_of(self, name: Name) -> list[str]:
        listed = self.non_answers
        return list(listed.get(name, ()) if isinstance(listed, dict) else listed)


def _labels(values: Any) -> list[str]:
    return [unmarked(label(value)) for value in names(values)]


def _score(name: Name, value: Any) -> float:
    if not isinstance(value, Real) or abs(float(value)) == float("inf"):
        raise DataError(f"`scores` gives a level of {name!r} the score {value!r}, not a number.")
    return float(value)


NO_CODEBOOK = Codebook()
