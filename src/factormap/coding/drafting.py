"""A first codebook for a table: what its file declares, and what its values suggest."""

from factormap.coding.codebook import Codebook
from factormap.coding.inventory import Inventory
from factormap.coding.settings import Settings
from factormap.core.batch import Name
from factormap.sources.non_answers import means_no_answer
from factormap.sources.table import Table
from factormap.sources.values import FEW_LEVELS, is_gap, unmarked


def drafted(table: Table) -> Codebook:
    found = Inventory.of(table, Settings(False, True))
    questions = dict(table.multiple) | found.sets
    non_answers, order, unordered = (dict[Name, list[str]]() for _ in range(3))
    for finding in found.set_aside:
        questions |= finding.remedy.get("multiple", {})
        words = finding.remedy.get("non_answers", {}).get(finding.variable, [])
        if listed := [word for word in words if means_no_answer(word)]:
            non_answers[finding.variable] = listed
    spread = {name for own in questions.values() if isinstance(own, list) for name in own}
    for name in (own for own in table.names if own in found.levels):
        if name in questions or name in spread:
            continue
        declared = table.declared_levels(name) or []
        levels = list(dict.fromkeys([*declared, *found.answers(name)]))
        gaps = [unmarked(level) for level in levels if is_gap(level) or means_no_answer(level)]
        if gaps := gaps + found.codes(name, sure=True):
            non_answers[name] = gaps
        if 1 < len(answers := [own for own in levels if unmarked(own) not in gaps]) <= FEW_LEVELS:
            (order if table.is_ordered(name) else unordered)[name] = answers
    return Codebook(
        labels=dict(table.titles),
        order=order,
        non_answers=non_answers,
        multiple=questions,
        codes=dict(table.codes),
        unordered=unordered,
    ).with_non_answers(table.non_answers)
