"""The codebook: what a survey's values stand for, and how they are regrouped and shown."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from html import escape
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

from factormap.arguments import names
from factormap.core.batch import Name
from factormap.errors import DataError, suggestion
from factormap.files.authorship import signed
from factormap.files.output import CODEBOOK, writing
from factormap.inputs import as_table
from factormap.sources.values import is_gap, label, unmarked

EVERYWHERE = "*"
"""Stands for every variable, among the keys of `non_answers`."""


@dataclass(frozen=True, repr=False)
class Codebook:
    """How a survey is read. A model keeps its codebook, and reads new rows by it too.

    A level may be given by its label or by its code, and a variable by a range such as ``"q1:q9"``.
    Entries for variables that an analysis does not use are passed over.

    Parameters
    ----------
    labels : {variable: text, (variable, level): text}
        The wording that figures and documents show. Tables keep the names.
    merge : {variable: {new level: [levels]}}
    order : {variable: [levels]}
        The steps of a scale.
    non_answers : [levels], or {variable: [levels]}
        Levels or codes that mean "no answer": passive categories, and gaps among numbers. The key
        ``"*"`` stands for every variable. One that has an entry, even an empty one, is not searched
        for other such codes.
    scores : {variable: {level: number}}
        What the levels count for, when the variable is used as a number.
    headings : {heading: [variables]}
    multiple : {question: separator or [columns]}
        Multiple-response questions: packed in one column, or spread over several.
    codes : {variable: {level: code}}
        The levels that bare codes stand for.

    Examples
    --------
    >>> import factormap as fm
    >>> book = fm.Codebook(merge={"education": {"Graduate": ["Master's degree", "PhD"]}})
    >>> mca = fm.MCA(active=["education", "party"], codebook=book).fit(fm.datasets.anes96())
    >>> mca.categories_.counts["education"].index[-1]
    'Graduate'
    """

    _: KW_ONLY
    labels: Any = None
    merge: Any = None
    order: Any = None
    non_answers: Any = ()
    scores: Any = None
    headings: Any = None
    multiple: Any = None
    codes: Any = None
    source: tuple[str, list[str]] | None = field(default=None, compare=False)
    """The name and the lines of the file that it was read from."""
    unordered: Mapping[Name, list[str]] = field(default_factory=dict, compare=False)
    """In a draft, the levels that have no order yet. Its file lists them in comments."""

    def __post_init__(self) -> None:
        listed = self.non_answers
        if isinstance(listed, Mapping) and listed.keys() <= {EVERYWHERE}:
            listed = listed.get(EVERYWHERE)
        vars(self).update(
            labels={_label_key(k): text for k, text in self._each("labels", self._text).items()},
            merge=self._each("merge", self._by_level(self._levels)),
            order=self._each("order", self._levels),
            non_answers=self._each("non_answers", self._levels)
            if hasattr(listed, "items")
            else self._levels(listed, "non_answers"),
            scores=self._each("scores", self._by_level(self._number)),
            headings=self._each("headings", lambda own, *_: names(own)),
            multiple=self._each("multiple", self._layout),
            codes=self._each("codes", self._by_level(self._number)),
        )
        for name, merged in self.merge.items():
            self.check_once(merged, "merge", name)
        for name, codes in self.codes.items() if self.source else ():
            self.check_once({level: [label(code)] for level, code in codes.items()}, "codes", name)
        self.check_once(self.headings, "headings")

    @property
    def _dots(self) -> str:
        return ' A name with a dot goes in quotation marks, as "q1.a".' * bool(self.source)

    def _each(self, section: str, check: Callable[..., Any]) -> dict[Any, Any]:
        given = self._mapping(getattr(self, section), section)
        return {key: check(value, section, key) for key, value in given.items()}

    def _by_level(self, check: Callable[..., Any]) -> Callable[..., Any]:
        return lambda given, *place: {
            unmarked(label(level)): check(value, *place, level)
            for level, value in self._mapping(given, *place).items()
        }

    def _mapping(self, given: Any, *place: Name) -> Mapping[Any, Any]:
        if given is not None and not hasattr(given, "items"):
            raise self.mistake(f"expected a table of entries, but got {given!r}.", *place)
        return {} if given is None else dict(given.items())

    def _levels(self, given: Any, *place: Name) -> list[str]:
        if isinstance(given, Mapping):
            raise self.mistake(f"expected a list of levels, but got {given!r}.{self._dots}", *place)
        return [unmarked(label(level)) for level in names(given)]

    def _text(self, given: Any, *place: Name) -> str:
        if not isinstance(given, str):
            hint = " The labels of levels go under [level_labels]." * bool(self.source)
            raise self.mistake(f"expected text, but got {given!r}.{hint}{self._dots}", *place)
        return given

    def _number(self, given: Any, *place: Name) -> float:
        if not isinstance(given, Real) or abs(float(given)) == float("inf"):
            raise self.mistake(f"expected a number, but got {given!r}.", *place)
        return float(given)

    def _layout(self, given: Any, *place: Name) -> str | list[Name]:
        if not given or isinstance(given, Mapping | Real):
            raise self.mistake(
                f'expected a separator such as ";", or columns; got {given!r}.', *place
            )
        return given if isinstance(given, str) and not re.search(r"\w:\w", given) else names(given)

    def check_once(self, groups: Mapping[Any, Iterable[Any]], *place: Name) -> None:
        """Refuse a level or a variable that is in two groups."""
        owners: dict[Any, Any] = {}
        for group, members in groups.items():
            for member in members:
                if owners.setdefault(member, group) != group:
                    both = f"{member!r} is in both {owners[member]!r} and {group!r}."
                    raise self.mistake(f"{both} Keep it in one of them.", *place, group)

    def mistake(self, text: str, *place: Name, at: object = None) -> DataError:
        """A refusal that gives the entry's place, and in a file the line of the word `at` fault."""
        entry = ".".join(map(str, place))
        if self.source is None:
            return DataError(f"In the codebook, {entry}: {text}")
        (file, lines), line = self.source, 0
        for word in (*place, *([] if at is None else [at])):
            sought = re.compile(rf"(?<![^\W_]){re.escape(str(word))}(?!\w)")
            found = (i for i in range(line, len(lines)) if sought.search(lines[i]))
            line = next((i for i in found if not lines[i].lstrip().startswith("#")), line)
        return DataError(f"{file}, line {line + 1} ({entry}): {text}")

    @classmethod
    def given(cls, argument: Any) -> Codebook:
        """From the `codebook` argument: a codebook, its file, or that file's content."""
        if isinstance(argument, Codebook):
            return argument
        if argument is None:
            return NO_CODEBOOK
        if isinstance(argument, str | os.PathLike):
            return cls.load(argument)
        if not isinstance(argument, Mapping):
            raise DataError(f"`codebook` takes a `Codebook` or a file's path; got {argument!r}.")
        return cls._of_document(argument, None)

    @classmethod
    def of(cls, X: Any) -> Codebook:
        """Draft a codebook from what a table or its file declares, and what its values suggest."""
        from factormap.coding.drafting import drafted  # which reads the table as a fit would

        return drafted(as_table(X, reread=True))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Codebook:
        """Read a TOML file."""
        text = ""
        try:
            text = Path(path).expanduser().read_text(encoding="utf-8-sig")
            document = tomllib.loads(text)
        except (OSError, ValueError) as error:
            lead = f"Cannot read the codebook {os.fspath(path)!r}: {error}."
            raise DataError(f"{lead} {_advice(str(error), text)}") from error
        return cls._of_document(document, (Path(path).name, text.splitlines()))

    @classmethod
    def _of_document(cls, document: Mapping[str, Any], source: Any) -> Codebook:
        sections, blank = dict(document), cls(source=source)
        for name in sections.keys() - GUIDES.keys():
            raise blank.mistake(f"there is no such section. {suggestion(name, GUIDES)}", name)
        entries = blank._mapping
        sections["labels"] = dict(entries(sections.get("labels"), "labels")) | {
            (name, level): text
            for name, own in entries(sections.pop("level_labels", None), "level_labels").items()
            for level, text in entries(own, "level_labels", name).items()
        }
        return cls(**sections, source=source)

    def document(self) -> dict[str, Any]:
        """The content of its file."""
        found = {name: getattr(self, name) for name in SECTIONS}
        found["labels"], found["level_labels"] = {}, {}
        for key, text in self.labels.items():
            if isinstance(key, tuple):
                found["level_labels"].setdefault(key[0], {})[key[1]] = text
            else:
                found["labels"][key] = text
        return {name: own for name, own in found.items() if own}

    def toml(self) -> str:
        """The text of its file. A comment says how to fill each section in."""
        document, parts = self.document() | {"non_answers": self.by_variable}, []
        for name, guide in GUIDES.items():
            lines = [f"# {guide}", *entries(name, document.get(name) or {})]
            if name == "order":
                lines += [f"# {line}" for line in entries(name, self.unordered)[1:]]
            parts.append("\n".join(lines))
        return "\n\n".join(parts) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a TOML file that a person can edit. One that has been edited is not replaced."""
        with writing(path, CODEBOOK) as draft:
            draft.write_bytes(signed(self.toml()))

    def __repr__(self) -> str:
        own = (f"{name}={value!r}" for name in SECTIONS if (value := getattr(self, name)))
        return f"Codebook({', '.join(own)})"

    def _repr_html_(self) -> str:
        text = escape(self.toml())
        return f"<b>Codebook</b><pre style='max-height:30em;overflow:auto'>{text}</pre>"

    def __bool__(self) -> bool:
        return self is not NO_CODEBOOK and any(getattr(self, name) for name in SECTIONS)

    @property
    def by_variable(self) -> dict[Name, list[str]]:
        """The non-answers, in the form of a dictionary."""
        listed = self.non_answers
        return listed if isinstance(listed, dict) else {EVERYWHERE: listed} if listed else {}

    @property
    def variables(self) -> set[Name]:
        """The columns of which it says something."""
        keyed = (self.merge, self.order, self.scores, self.codes, self.by_variable, self.multiple)
        listed = (
            own
            for own in (*self.headings.values(), *self.multiple.values())
            if isinstance(own, list)
        )
        labelled = (key[0] if isinstance(key, tuple) else key for key in self.labels)
        return set(chain(*keyed, *listed, labelled))

    def with_non_answers(self, more: Mapping[Name, Iterable[str]]) -> Codebook:
        listed = self.by_variable
        added = {
            name: listed.get(name, []) + new
            for name, levels in more.items()
            if (new := [own for own in levels if own not in self.non_answers_of(name)])
        }
        return replace(self, non_answers=listed | added) if added else self

    def with_codes(self, codes: Mapping[Name, Mapping[str, float]]) -> Codebook:
        """With a file's codes beneath its own. Their levels are marked if they are non-answers."""
        book = replace(self, codes={**codes, **self.codes}) if codes else self
        return book.with_non_answers(marked(codes))

    def non_answers_of(self, name: Name) -> list[str]:
        listed = self.by_variable
        return listed.get(name, []) + listed.get(EVERYWHERE, [])


def marked(levels: Mapping[Name, Iterable[str]]) -> dict[Name, list[str]]:
    """Each variable's non-answers, as people name them."""
    return {name: [*map(unmarked, filter(is_gap, own))] for name, own in levels.items()}


def _advice(error: str, text: str) -> str:
    """What to do about a file that is no TOML."""
    at = re.search(r"at line (\d+)", error)
    if at and re.search("[“”‘’«»„]", text.split("\n")[int(at[1]) - 1]):
        return 'Write straight "quotation marks", in place of those of a word processor.'
    if re.search("twice|overwrite", error):
        return "Each section and each entry stands once: move these lines up to the first."
    return 'A codebook is TOML in UTF-8, with text in "quotation marks" and lists in [brackets].'


def _label_key(key: Any) -> Any:
    return (key[0], unmarked(label(key[1]))) if isinstance(key, tuple) and len(key) == 2 else key


def entries(section: str, content: Mapping[Any, Any]) -> list[str]:
    """The lines of a section of the file, each entry on one line."""
    import tomli_w

    def pair(key: Any, value: Any) -> str:
        whole = isinstance(value, float) and value.is_integer()
        return tomli_w.dumps({str(key): int(value) if whole else value}).rstrip()

    def line(key: Any, value: Any) -> str:
        if not isinstance(value, list):
            return pair(key, value)
        items = (pair("_", str(item)).removeprefix("_ = ") for item in value)
        return f"{pair(key, 0)[:-1]}[{', '.join(items)}]"

    def nested(key: Any, value: Any) -> list[str]:
        if not isinstance(value, Mapping):
            return [line(key, value)]
        return [f"{pair(key, 0)[:-4]}.{line(*own)}" for own in value.items()]

    return [f"[{section}]", *(own for entry in content.items() for own in nested(*entry))]


GUIDES = {
    "labels": 'The wording that figures and documents show:  q1 = "Trust in unions"',
    "level_labels": 'The same for levels:  q1."1" = "Not at all"',
    "headings": 'Questions that go together:  Cultural = ["tv", "film"]',
    "non_answers": 'Levels or codes that mean "no answer". "*" is every variable:  "*" = ["99"]',
    "merge": 'Levels to take as one:  age."18-34" = ["18-24", "25-34"]',
    "order": 'The steps of a scale:  income = ["low", "middle", "high"]',
    "scores": "What levels count for as numbers:  q2 = { Never = 0, Sometimes = 1, Often = 3 }",
    "multiple": 'Multiple-response questions:  shops = ";"  or  sports = ["q7_1", "q7_2"]',
    "codes": "The levels that bare codes stand for:  sex = { Male = 1, Female = 2 }",
}
SECTIONS = [own.name for own in fields(Codebook) if own.compare]
NO_CODEBOOK = Codebook()
