"""What a user can say about a file, where the file itself is ambiguous."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from factormap.arguments import check_choice, check_count
from factormap.errors import DataError

MOST_COLUMNS = 50_000
MOST_CELL_BYTES = 2**20


@dataclass(frozen=True)
class Options:
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    skip_footer: int | None = None
    header: bool | None = None
    dayfirst: bool | None = None
    keep_na: Collection[str] | Literal[False] | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (
            len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'
        ):
            raise DataError(
                f"The delimiter is one plain character, or 'tab'; got {self.delimiter!r}."
            )
        if isinstance(self.keep_na, str):
            object.__setattr__(self, "keep_na", [self.keep_na])
        if self.keep_na and not isinstance(self.keep_na, Collection):
            raise DataError("`keep_na` names the columns in which NA is a level.")
        if self.decimal is not None:
            check_choice("decimal", self.decimal, [".", ","])
        for name in ("skip", "skip_footer"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), 0)
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataError(
                f"There is no encoding {self.encoding!r}. Try 'utf-8' or 'cp1252'."
            ) from None


def option(name: str, value: object = None) -> str:
    """An option as it is typed on the command line, and in Python."""
    flag = f"--{name.replace('_', '-')}"
    if value is None:
        return f"{flag} (`{name}=` in fm.read)"
    if isinstance(value, bool):
        flag = flag if value else flag.replace("--", "--no-")
    else:
        flag = f"{flag} {value!r}"
    return f"{flag} (`{name}={value!r}` in fm.read)"
