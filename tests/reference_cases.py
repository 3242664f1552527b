"""Run a case of R's results through the public interface, and name each table as the case does."""

import json
import os
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import factormap as fm

FOLDERS = [Path(__file__).parent / "reference"]
if further := os.environ.get("FACTORMAP_REFERENCE"):
    FOLDERS.append(Path(further))
    assert (FOLDERS[-1] / "cases").is_dir(), f"FACTORMAP_REFERENCE has no cases: {further}"

MISSING_POLICIES = {
    "passive": "auto",
    "mean": "auto",
    "category": "category",
    "iterative": "impute",
}


def as_label(label):
    if isinstance(label, list):
        return tuple(as_label(part) for part in label)
    return "(missing)" if label is None else label


class Case:
    def __init__(self, path):
        self.path = path
        document = json.loads(path.read_text(encoding="utf-8"))
        self.name, self.method = document["case"], document["method"]
        self.options, self.file = document["options"], document["data"]
        self.expected = {
            name: pd.DataFrame(
                table["values"],
                pd.Index([as_label(label) for label in table["index"]], tupleize_cols=False),
                pd.Index([as_label(label) for label in table["columns"]], tupleize_cols=False),
                dtype=float,
            )
            for name, table in document["expected"].items()
        }

    @cached_property
    def data(self):
        text = dict.fromkeys(["id", *self.options["categorical"]], str)
        path = self.path.parent.parent / "data" / self.file
        return pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""]).set_index("id")

    @cached_property
    def active(self):
        return self.data.drop(self.options.get("supplementary_rows", []))

    def estimator(self):
        options = self.options
        if self.method == "mfa":
            wanted = ["groups", "supplementary_groups", "group_types", "weights"]
        else:
            wanted = ["active", "supplementary", "weights", "column_weights", "scale", "variant"]
        arguments = {name: options[name] for name in wanted if name in options}
        if "subset_columns" in options:
            arguments["subset"] = options["subset_columns"]
        if options.get("missing") == "iterative":
            arguments["impute_rank"] = options["n_components"]
        if "weights" in options:
            arguments["frequency_weights"] = True
        if "missing" in options:
            arguments["missing"] = MISSING_POLICIES[options["missing"]]
        for variable, level in options.get("excluded_categories", []):
            arguments.setdefault("passive", {}).setdefault(variable, []).append(level)
        return getattr(fm, self.method.upper())(options["n_components"], **arguments)

    @cached_property
    def model(self):
        with warnings.catch_warnings(action="ignore", category=fm.DataWarning):
            model = self.estimator().fit(self.active)
        if "subcloud" in self.options:
            return fm.class_specific(model, self.active, self.options["subcloud"])
        return model

    @cached_property
    def rows(self):
        if "subcloud" in self.options:
            variable, level = self.options["subcloud"]
            return self.model.rows(self.active[self.active[variable] == level])
        return self.model.rows(self.active)

    @property
    def others(self):
        return self.data.loc[self.options["supplementary_rows"]]

    def table(self, name):
        """Our counterpart of the case's table `name`."""
        model = self.model
        subject, _, measure = name.partition(".")
        if subject in ("benzecri", "greenacre"):
            table = model.eigenvalues_.query("adjusted_eigenvalue > 0")
            return table[["adjusted_eigenvalue", f"{subject}_share"]].set_axis(
                ["eigenvalue", "share"], axis=1
            )
        if name == "imputed.values":
            return model.complete(self.active).select_dtypes("number")
        if name == "imputed.indicator":
            return model.complete(self.active, indicators=True)
        if name == "joint":
            return pd.DataFrame({"value": {"explained_share": model.explained_share_}})
        if subject.startswith("varimax"):
            return self.rotated(subject, measure)
        if name in ("groups.lg", "groups.rv"):
            return getattr(model, f"{measure}_")
        if name == "groups.first_eigenvalue":
            clouds = model.groups_, model.supplementary_groups_
            return pd.concat([cloud.first_eigenvalues for cloud in clouds]).to_frame("eigenvalue")
        if name == "inertia_ratio":
            return model.inertia_ratio_.to_frame().T
        if subject.endswith("partial_rows"):
            return model.partial_rows(self.active if subject == "partial_rows" else self.others)[
                measure
            ]
        if subject.endswith("partial_categories"):
            return model.partial_categories_[measure]
        if measure == "eta2":
            return model.eta2_
        if name == "variables.contributions" and self.method == "mca":
            return model.variable_contributions_
        if subject == "adjusted_categories":
            return model.categories_.adjusted_coordinates
        if subject == "rows":
            return getattr(self.rows, measure)
        if subject in ("supplementary_rows", "predicted_rows"):
            if name == "predicted_rows.coordinates":
                return model.transform(self.others)
            return getattr(model.project(self.others), measure)
        found = getattr(model, subject.replace("excluded", "passive") + "_")
        return getattr(found, measure) if measure else found

    def rotated(self, subject, measure):
        """Each factor has a sign of its own."""
        result = fm.varimax(self.model, normalize=subject == "varimax")
        if measure == "variance":
            return result.variance.to_frame().T
        signs = np.sign((result.loadings * self.expected[f"{subject}.loadings"]).sum())
        table = getattr(result, measure) * signs
        return table.mul(self.signs, axis=0) if measure == "rotation" else table

    @cached_property
    def signs(self):
        """R's axes point either way."""
        name = (
            "rows.coordinates" if "rows.coordinates" in self.expected else "categories.coordinates"
        )
        expected = self.expected[name]
        return np.sign((matched(self.table(name), expected) * expected).sum())

    def comparable(self, name):
        """Our table `name`, with the case's rows, columns and signs."""
        found = matched(self.table(name), self.expected[name])
        signed = name.rpartition(".")[2] in ("coordinates", "correlations", "v_test")
        if (signed and "groups." not in name) or "partial_rows" in name or "partial_cat" in name:
            found *= self.signs[found.columns]
        if name == "partial_axes.correlations":  # each has a sign of its own
            found = found.mul(np.sign((found * self.expected[name]).sum(axis=1)), axis=0)
        return found


def matched(table, expected):
    rows, columns = ({label: i for i, label in enumerate(axis)} for axis in table.axes)
    at = np.ix_(
        [rows[label] for label in expected.index], [columns[label] for label in expected.columns]
    )
    return pd.DataFrame(table.to_numpy(float)[at], expected.index, expected.columns)


CASES = [Case(path) for folder in FOLDERS for path in sorted(folder.glob("cases/*.json"))]
