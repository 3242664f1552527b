"""The migration of a file of format 1 to the document of format 2.

Format 1 wrote each object as {class: fields}, and every other JSON object as {tag: content}.
"""

from typing import Any
from zipfile import ZipFile

import numpy as np

from factormap.arguments import plain
from factormap.sources.values import non_answer
from factormap.storage.archive import untagged

Tree = dict[str, Any]

ESTIMATORS = {name: name for name in ("PCA", "CA", "MCA", "FAMD", "MFA", "HCPC")}
ESTIMATORS["ClassSpecificMCA"] = "class-specific MCA"
ACTIVE = 1


def migrated(document: Tree, archive: ZipFile) -> Tree:
    estimator = _decoded(document["model"], archive)
    arguments = estimator["arguments"]
    if estimator["method"] != "HCPC":
        output = estimator.get("_sklearn_output_config", {}).get("transform")
        result = {"analysis": _analysis(estimator)}
        return {"result": result, "arguments": plain(arguments), "output": output}
    given, fit = arguments.pop("model"), estimator["_fit"]
    fit["analysis"], grid = _analysis(fit.pop("model")), fit.pop("grid")
    return {
        "result": {"clusters": fit | {"choices": arguments, "grid_level": grid and grid[0]}},
        "arguments": arguments,
        "refits": None if "_fit" in given else (given["method"], plain(given["arguments"])),
    }


def _decoded(value: Any, archive: ZipFile) -> Any:
    if isinstance(value, list):
        return [_decoded(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    content = _decoded(content, archive)
    if tag in ESTIMATORS:
        return {"method": ESTIMATORS[tag], "arguments": content[0], **content[1]}
    return content if tag == "type" or tag[0].isupper() else untagged(tag, content, archive)


def _analysis(estimator: Tree) -> Tree:
    fit, arguments = estimator["_fit"], plain(estimator["arguments"])
    plan, moments, solution, crossing = map(fit.get, ["plan", "moments", "solution", "crossing"])
    non_answers = plan.pop("non_answers")
    if solution:
        arguments |= {k: v for k, v in _as_fitted(solution).items() if k in arguments}
    if crossing:  # weights were counts; the squares of fractional ones are not known
        counts = crossing["counts"]
        crossing |= {"squares": counts * (np.nan if (counts % 1).any() else 1), "whole": True}
        crossing["reading"] = {"takes_numbers": True, "takes_categories": False}
        crossing["reading"] |= {
            "weights": arguments["weights"],
            "subset": plan["settings"]["subset"],
        }
    plan["settings"]["tallied"] = bool(crossing)
    return {
        "method": estimator["method"],
        "arguments": arguments,
        "coding": _coding(plan, non_answers),
        "moments": moments and {"whole": _moments(moments, non_answers)},
        "crosstab": crossing,
        "solution": solution and _solution(solution, non_answers),
    }


def _as_fitted(solution: Tree) -> Tree:
    """The arguments that the solution shows. The estimator's may have been set after the fit."""
    extras, margins, size = solution["extras"], solution["columns"]["margins"], solution["size"]
    variant = "joint" if "explained" in extras else "burt" if "roots" in extras else "indicator"
    found = {"variant": variant, "ddof": solution["ddof"]}
    active, sample = solution["columns"]["roles"] == ACTIVE, margins["sample"]
    if not np.allclose(margins["variance"][active], 1 - solution["ddof"] / size, 1e-9, 0):
        found["scale"] = bool((solution["scale"][active] != 1).any())
    if sample["weight"] != sample["squared_weight"]:
        found["frequency_weights"] = size == sample["weight"]
    return found


def _coding(plan: Tree, non_answers: Tree) -> Tree:
    settings, active, described = plan["settings"], plan["active"], plan["supplementary"]
    # What the fit took a column for is now said outright, so that it raises no new doubt.
    numbers = set(active["numbers"] + described["numbers"]).difference(plan["counts"])
    levels = set(active["categoricals"]).difference(plan["bins"], settings["numeric"])
    for key, names in ("numeric", numbers), ("categorical", levels):
        names.update(settings[key])
        settings[key] = [name for name in plan["columns"] if name in names]
    settings["active"] = active["numbers"] + active["categoricals"]
    settings["codebook"] = {"non_answers": non_answers or []}
    orders = {
        name: [_marked(name, level, non_answers) for level in own]
        for name, own in plan["orders"].items()
    }
    return plan | {"orders": orders, "covariates": {}, "codes": {}, "keeps_blanks": True}


def _marked(name: Any, level: Any, non_answers: Tree) -> Any:
    return non_answer(level) if level in non_answers.get(name, ()) else level


def _keyed(part: Tree, non_answers: Tree) -> Tree:
    part["columns"] = [[n, _marked(n, level, non_answers)] for n, level in part.pop("keys")]
    return part


def _moments(moments: Tree, non_answers: Tree) -> Tree:
    moments["products"] = moments.pop("cross")
    if absent := moments.pop("absent", None):
        moments["absent"] = {name: _moments(own, non_answers) for name, own in absent.items()}
    return _keyed(moments, non_answers)


def _solution(solution: Tree, non_answers: Tree) -> Tree:
    for part in filter(None, [solution["columns"]["margins"], solution["imputer"]]):
        _keyed(part, non_answers)
    extras = {
        key.removeprefix("signed ").replace(" ", "_"): own if own.ndim else own.item()
        for key, own in solution.pop("extras").items()
    }
    completed, size = extras.pop("covariances", None), solution["size"]
    kind = "groups" if "lg" in extras else "joint" if "explained" in extras else None
    inflation = size / (size - solution["ddof"])
    return solution | {
        "spreads": solution["eigenvalues"][: solution["axes"].shape[1]] / inflation,
        "increments": None,
        "constraint": None,
        "completed": completed,
        "details": kind and {kind: extras},
    }
