"""Small, openly licensed example tables. ``README.md`` beside them credits their sources."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import pandas as pd

__all__ = ["anes96", "breast_cancer", "path", "penguins", "wildlife_strikes"]

_FOLDER = Path(__file__).parent

_PLACEMENT = (
    "Extremely liberal",
    "Liberal",
    "Slightly liberal",
    "Moderate",
    "Slightly conservative",
    "Conservative",
    "Extremely conservative",
)
_PARTY = (
    "Strong Democrat",
    "Weak Democrat",
    "Independent-Democrat",
    "Independent",
    "Independent-Republican",
    "Weak Republican",
    "Strong Republican",
)
_EDUCATION = (
    "Grades 1-8",
    "Some high school",
    "High school graduate",
    "Some college",
    "College degree",
    "Master's degree",
    "PhD",
)
_INCOME_EDGES = (3, 5, 7, *range(9, 16), 17, 20, 22, *range(25, 51, 5), 60, 75, 90, 105)
_INCOME = (
    "Under 3k",
    *(f"{low}-{high}k" for low, high in pairwise(_INCOME_EDGES)),
    "105k and over",
)


def path(name: str) -> Path:
    """Return the CSV file of an example table.

    Parameters
    ----------
    name : str
        The name of the table's loader.

    Examples
    --------
    >>> path("penguins").name
    'penguins.csv'
    """
    files = {file.stem: file for file in sorted(_FOLDER.glob("*.csv"))}
    if name not in files:
        raise ValueError(f"There is no example table {name!r}. Choose from: {', '.join(files)}.")
    return files[name]


def anes96() -> pd.DataFrame:
    """Load 944 respondents to the 1996 American National Election Study, for MCA.

    Returns
    -------
    pandas.DataFrame
        ``respondent`` numbers the rows. Numeric: ``population`` (of the census place, in
        thousands), ``tv_news`` (times a week) and ``age``. Categorical: ``self_placement``,
        ``clinton_placement`` and ``dole_placement`` (from liberal to conservative), ``party``,
        ``education``, ``income`` (of the household, in dollars) and the expected ``vote``.
    """
    levels = {
        "self_placement": _PLACEMENT,
        "clinton_placement": _PLACEMENT,
        "dole_placement": _PLACEMENT,
        "party": _PARTY,
        "education": _EDUCATION,
        "income": _INCOME,
        "vote": ("Clinton", "Dole"),
    }
    return _read("anes96", levels)


def penguins() -> pd.DataFrame:
    """Load the measurements of 344 Palmer penguins, for PCA and FAMD.

    Returns
    -------
    pandas.DataFrame
        Numeric: ``bill_length_mm``, ``bill_depth_mm``, ``flipper_length_mm``, ``body_mass_g``
        and ``year``. Categorical: ``species``, ``island`` and ``sex``. Two birds have no
        measurements, and the sex of eleven is missing.
    """
    levels = {
        "species": ("Adelie", "Chinstrap", "Gentoo"),
        "island": ("Biscoe", "Dream", "Torgersen"),
        "sex": ("female", "male"),
    }
    return _read("penguins", levels)


def wildlife_strikes() -> pd.DataFrame:
    """Load counts of 10,000 collisions between aircraft and wildlife, for CA.

    Returns
    -------
    pandas.DataFrame
        ``species`` labels the 37 rows. Two contingency tables follow, each counting every
        strike once. By phase of flight: ``parked``, ``taxi``, ``take_off_run``, ``climb``,
        ``descent``, ``approach``, ``landing_roll``. By time of day: ``dawn``, ``day``,
        ``dusk``, ``night``.
    """
    return _read("wildlife_strikes", {})


def breast_cancer() -> pd.DataFrame:
    """Load measurements of cell nuclei in 569 images of breast masses, for MFA.

    Returns
    -------
    pandas.DataFrame
        The categorical ``diagnosis``, then three groups of the same ten features: ``mean_*``
        (their mean over an image's nuclei), ``error_*`` (its standard error) and ``worst_*``
        (the mean of the three largest values).
    """
    return _read("breast_cancer", {"diagnosis": ("malignant", "benign")})


def _read(name: str, levels: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    dtypes = {column: pd.CategoricalDtype(labels) for column, labels in levels.items()}
    return pd.read_csv(path(name), dtype=dtypes, keep_default_na=False, na_values=[""])
