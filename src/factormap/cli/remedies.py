"""An audit's findings, with their remedies as options and as lines of a codebook's file."""

import csv
import io
import json
import shlex
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from factormap.coding.codebook import SECTIONS, entries
from factormap.coding.inventory import Finding


def as_text(findings: list[Finding]) -> str:
    lines = []
    for variable, own in groupby(findings, lambda finding: finding.variable):
        lines.append(str(variable) or "The table")
        for remedy, alike in groupby(own, _remedy):
            lines += [f"  {f'{one.level!r}: ' * bool(one.level)}{one.text}" for one in alike]
            lines += [f"      {line}" for line in remedy]
    return "\n".join(lines) or "Nothing to look at."


def as_json(findings: list[Finding]) -> str:
    keys = "variable", "level", "finding", "remedy"
    lines = ((*own[:3], "\n".join(_remedy(own))) for own in findings)
    return json.dumps([dict(zip(keys, line, strict=True)) for line in lines])


def _remedy(finding: Finding) -> list[str]:
    return [line for name, value in finding.remedy.items() for line in _lines(name, value)]


def _lines(name: str, value: Any) -> Iterator[str]:
    if name in SECTIONS:
        yield from entries(name, value)
        return
    if name == "passive":
        texts = [f"{variable}={_listed(levels)}" for variable, levels in value.items()]
    elif isinstance(value, dict):
        texts = [_listed([f"{key}={own}" for key, own in value.items()])]
    else:
        texts = [_listed(value) if isinstance(value, list) else str(value)]
    yield " ".join(f"--{name.replace('_', '-')} {shlex.quote(text)}" for text in texts)


def _listed(items: list[Any]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="").writerow(items)
    return text.getvalue()
