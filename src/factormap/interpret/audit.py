"""What an experienced analyst would look for in a survey, before any fit."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from factormap.coding import multiple
from factormap.coding.codebook import SECTIONS
from factormap.coding.coder import Coder
from factormap.coding.inventory import Finding, Inventory
from factormap.coding.kinds import id_like
from factormap.coding.plan import Variables
from factormap.coding.pooling import is_scale, pools_of
from factormap.coding.settings import Settings
from factormap.coding.slips import is_slip, words_of
from factormap.core.batch import MISSING, Name
from factormap.errors import plural
from factormap.inputs import as_table
from factormap.sources.folding import fold
from factormap.sources.non_answers import means_no_answer
from factormap.sources.table import Chunk, Table
from factormap.sources.values import FEW_LEVELS, as_levels, clipped, is_gap

NON_RESPONSE = 0.1
"""The share of the rows from which a question's gaps are worth a look."""
REPEATS = 0.9
"""The share of a variable that another must account for, to repeat it."""
MOST_ROWS = 100
"""No remedy lists more rows."""
CLASSES = 5
"""The number of classes into which an MCA cuts a number."""


def audit(
    X: Any,
    codebook: Any = None,
    *,
    active: Any = None,
    ignore: Any = (),
    index: Name | None = None,
    weights: Name | None = None,
    ignore_rows: Any = None,
    min_share: float = 0.05,
) -> pd.DataFrame:
    """What to look at before a fit. The arguments are those of `MCA`.

    Returns
    -------
    DataFrame
        A line for each finding, in the order of the table's columns: its `variable`, its `level`
        if it has one, the `finding`, and as `remedy` the codebook entry or the argument that
        settles it.

    Examples
    --------
    >>> import factormap as fm
    >>> found = fm.audit(fm.datasets.anes96(), active=["party", "education"])
    >>> found[["variable", "level"]].values.tolist()
    [['party', 'Independent'], ['education', 'Grades 1-8']]
    """
    arguments = {"codebook": codebook, "active": active, "ignore": ignore, "index": index}
    arguments |= {"weights": weights, "ignore_rows": ignore_rows, "min_share": min_share}
    lines = [(*own[:3], _in_python(own.remedy)) for own in findings(X, arguments)]
    return pd.DataFrame(lines, columns=["variable", "level", "finding", "remedy"])


def _in_python(remedy: dict[str, Any]) -> str:
    return ", ".join(
        f"Codebook({name}={value!r})" if name in SECTIONS else f"{name}={value!r}"
        for name, value in remedy.items()
    )


def findings(X: Any, arguments: dict[str, Any]) -> list[Finding]:
    seen = Inventory.of(as_table(X, reread=True), Settings.of(arguments, False, True))
    found = [*seen.set_aside, *_no_questions(seen)]
    settled = {own.variable for own in found}
    questions = [name for name in seen.levels if name not in settled]
    # The items of a multiple-response question are skipped together, so one stands for them all.
    items = seen.settings.items
    asked = {items[name].name if name in items else name: name for name in questions}
    for name in questions:
        found += _levels(seen, name)
    for question, name in asked.items():
        found += _non_response(seen, question, name)
    if questions:
        found += [*_duplicates(seen, questions), *_dominance(seen, questions)]
        found += _skipping_rows(seen, list(asked.values()))
    place = {name: j for j, name in enumerate(seen.table.names)}
    for own in seen.settings.questions.values():
        place |= dict.fromkeys([own.name, *own.items], place[own.columns[0]])
    return sorted(found, key=lambda own: place.get(own.variable, len(place)))


def _no_questions(seen: Inventory) -> Iterator[Finding]:
    """The columns that only the whole table shows to be no variables as they are."""
    ticked = {n: key for key, own in seen.sets.items() if isinstance(own, list) for n in own}
    for name, levels in seen.levels.items():
        if isinstance(mark := seen.sets.get(name), str):
            doubt = multiple.doubtful_packing(name, mark)
            yield Finding(name, "", doubt.finding, doubt.remedy)
        elif name in ticked:
            text = "It holds one value or a blank, as an item of a multiple-response question does."
            yield Finding(name, "", text, {"multiple": {ticked[name]: seen.sets[ticked[name]]}})
        elif name in seen.extents and (role := seen.extents[name].role):
            yield Finding(name, "", f"It {role}, and would shape the axes.", {"ignore": [name]})
        elif id_like(name) and len(levels) > max(5, seen.covariance.margins.sample.rows / 2):
            yield Finding(name, "", "An identifier, though some rows share it.", {"index": name})
        elif not seen.varies(name):
            text = "It is empty." if all(map(is_gap, levels)) else "It is constant."
            yield Finding(name, "", text, {"ignore": [name]})


def _levels(seen: Inventory, name: Name) -> Iterator[Finding]:
    """Each level gets only the first of these findings that it deserves."""
    margins, at = seen.covariance.margins, seen.levels[name]
    shares = {level: float(margins.centre[at[level]]) for level in seen.answers(name)}
    codes = seen.codes(name, sure=False)
    vouched = name in seen.settings.codebook.by_variable
    gaps = [*codes, *(level for level in shares if means_no_answer(level) and not vouched)]
    for level in gaps:
        text = (
            "It stands apart from the other values, and may be a code for no answer."
            if level in codes
            else "It seems to mean no answer, but would shape the axes."
        )
        yield Finding(name, level, text, {"non_answers": {name: gaps}})
        shares.pop(level, None)
    for level, other in _misspelt(shares).items():
        text = f"It is nearly a duplicate of {other!r}."
        yield Finding(name, level, text, _merging(seen, name, other, [other, level]))
        shares[other] += shares.pop(level)

    least, book = seen.settings.min_share, seen.settings.codebook
    rare = [level for level, share in shares.items() if share < least * (1 - 1e-12)]
    scale = is_scale(name, shares, book, seen.table)
    pools = {own: pool for pool in pools_of(shares, least, True) for own in pool} if scale else {}
    if len(rare) > FEW_LEVELS:
        text = f"{len(rare):,} of its {len(shares):,} levels are rare."
        yield Finding(name, "", text, {"supplementary": [name]})
        return
    for level in rare:
        text = f"It is rare: {plural(int(margins.tallies[at[level]]), 'row')}, {shares[level]:.1%}."
        pool = pools.get(level, [])
        merged = _merging(seen, name, " + ".join(pool), pool)
        yield Finding(name, level, text, merged if pool else {"passive": {name: rare}})


def _merging(seen: Inventory, name: Name, new: str, levels: list[str]) -> dict[str, Any]:
    """It takes the place of the entries that made any of these levels."""
    earlier = seen.settings.codebook.merge.get(name, {})
    return {"merge": {name: {new: [m for level in levels for m in earlier.get(level, [level])]}}}


def _misspelt(shares: dict[str, float]) -> dict[str, str]:
    """Each level that is a commoner one but for case, accents, punctuation or a slip."""
    found: dict[str, str] = {}
    known: dict[tuple[str, ...], str] = {}
    for level in sorted(shares, key=shares.__getitem__, reverse=True)[:500]:
        words = words_of(level)
        slips = (own for own in known if is_slip(words, own, shortest=4))
        other = known.get(words) or next(
            (known[own] for own in slips if shares[level] < shares[known[own]] / 3), None
        )
        if other and words:
            found[level] = other
        else:
            known[words] = level
    return found


def _non_response(seen: Inventory, question: Name, name: Name) -> Iterator[Finding]:
    margins = seen.covariance.margins
    gaps = [j for level, j in seen.levels[name].items() if is_gap(level)]
    if (share := margins.centre[gaps].sum()) >= NON_RESPONSE:
        rows = plural(int(margins.tallies[gaps].sum()), "row")
        text = f"Non-response is high: it is missing in {rows}, {share:.0%}."
        yield Finding(question, "", text, {"supplementary": [question]})


def _duplicates(seen: Inventory, questions: list[Name]) -> Iterator[Finding]:
    """By Lg, which is r² for two numbers, η² for a number and a question, and φ² for two."""
    if seen.plan.supplementary.names:
        text = "There are too many categories to look for duplicate questions. Audit fewer."
        yield Finding("", "", text, {"active": [f"{questions[0]}:{questions[:100][-1]}"]})
        return
    margins = seen.covariance.margins
    own = [[j for level, j in seen.levels[n].items() if not is_gap(level)] for n in questions]
    at, sizes = np.concatenate(own), np.array([len(columns) for columns in own])
    scale = np.where(margins.is_number, margins.variance, margins.centre)[at]
    links, starts = seen.covariance.block(at, at) ** 2, np.cumsum(sizes) - sizes
    links /= np.outer(scale, scale)
    links = np.add.reduceat(np.add.reduceat(links, starts, 0), starts, 1)
    whole = np.minimum.outer(links.diagonal(), links.diagonal())
    freedom = np.maximum(sizes - 1, 1)
    chance = np.outer(freedom, freedom) / margins.sample.rows
    repeated = np.tril((links >= REPEATS * whole) & (chance < whole / 4), -1)
    for j in np.flatnonzero(repeated.any(axis=1)).tolist():
        k = int(repeated[j].argmax())
        share = min(links[j, k] / whole[j, k], 1)
        text = f"It nearly duplicates {questions[k]!r}: one accounts for {share:.0%} of the other."
        yield Finding(questions[j], "", text, {"supplementary": [questions[j]]})


def _dominance(seen: Inventory, questions: list[Name]) -> Iterator[Finding]:
    """In an MCA, each category adds 1 − p to the variance, so a question adds as it has levels."""
    shares, inertia = seen.covariance.margins.centre, {}
    for name in questions:
        own = [seen.levels[name][level] for level in seen.answers(name)]
        inertia[name] = float((1 - shares[own]).sum()) if own else CLASSES - 1.0
    headings, heading_of = defaultdict(list), seen.plan.heading_of
    for name in (name for name in questions if name in heading_of):
        headings[heading_of[name]].append(name)
    total, under = sum(inertia.values()), sum(map(len, headings.values()))
    parts = len(headings) + (under < len(questions))
    alone: dict[Name, list[Name]] = {name: [name] for name in questions}
    for kind, groups, count, most in (
        ("question", alone, len(questions), min(3 / len(questions), 0.5)),
        ("heading", headings, parts, min(1.75 / max(parts, 1), 0.7)),
    ):
        for name, members in groups.items() if count > 1 + (groups is alone) else ():
            if (held := sum(inertia[own] for own in members)) > most * total:
                text = f"This {kind} holds {held / total:.0%} of the variance, as one of {count}."
                weight = float(f"{(total - held) / (count - 1) / held:.2g}")
                yield Finding(name, "", text, {"column_weights": dict.fromkeys(members, weight)})


def _skipping_rows(seen: Inventory, questions: list[Name]) -> Iterator[Finding]:
    """The rows that lack half of their answers. They lie near the centre, or make an axis."""
    gappy = {name for name in questions if any(map(is_gap, seen.levels[name]))}
    if len(gappy) < (half := max(2, (len(questions) + 1) // 2)):
        return
    coder, index = seen.coder, seen.plan.index
    variables = seen.plan.variables.among(gappy)
    names = coder.plan.settings.columns_of(variables.names) + coder.weights.names
    function = partial(_skipping, coder, variables, half)
    parts = fold(seen.table, names + [index] * (index is not None), function, add) or []
    if count := sum(count for count, _ in parts):
        text = (
            f"Non-response by row: {plural(count, 'row')} without at least {half} of the "
            f"{len(questions)} answers."
        )
        labels = [label for _, own in parts for label in own]
        labels = _labels(seen.table, labels) if index is None else labels
        listed = count == len(labels) <= MOST_ROWS
        yield Finding("", "", text, {"ignore_rows": labels} if listed else {"missing": "drop"})


def _skipping(
    coder: Coder, variables: Variables, half: int, chunk: Chunk
) -> list[tuple[int, list[Any]]]:
    block, gaps = coder.block(chunk, variables), np.zeros(len(chunk), np.uint16)
    gaps += np.isnan(block.numbers).sum(axis=1, dtype=np.uint16) if block.names else 0
    for codes, levels in zip(block.codes, block.levels.values(), strict=True):
        for code in (code for code, level in enumerate(levels) if is_gap(level)):
            gaps += codes == code
    weights = coder.weights(chunk)
    rows = np.flatnonzero((gaps >= half) & (True if weights is None else weights > 0))
    if (index := coder.plan.index) is None or not rows.size:
        return [(len(rows), (chunk.offset + rows[:MOST_ROWS]).tolist())]
    coded = as_levels(chunk.column(index), index)
    names = np.array([*coded.labels, MISSING], object)
    return [(len(rows), names[clipped(coded)[rows[:MOST_ROWS]]].tolist())]


def _labels(table: Table, rows: list[int]) -> list[Any]:
    """As `ignore_rows` takes them, if it can. A position is text, and counts from 1."""
    if (own := table.row_labels()) is not None:
        return list(own[rows]) if own.is_unique else []
    return [] if table.distributed else [str(row + 1) for row in rows]
