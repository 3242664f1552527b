"""Dates, times and durations in SPSS, Stata and SAS files: numbers, known by their format."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from factormap.errors import DataError
from factormap.sources.values import Type

SECONDS_A_DAY = 86_400
MOST_SECONDS = 1e12
"""Some 30,000 years."""


class Clock(NamedTuple):
    """What a number counts, and from when."""

    type: Type
    unit: float | str
    """Seconds, or a frequency of the calendar."""
    epoch: str = "1960-01-01"

    def read(self, numbers: pd.Series) -> pd.Series:
        values = numbers.to_numpy(float)
        unit = self.unit if isinstance(self.unit, float) else 4e7
        if (wild := np.abs(values) * unit > MOST_SECONDS).any():
            raise DataError(
                f"Column {numbers.name!r} is declared to hold {self.type}s, but "
                f"{values[wild][0]:g} cannot be one. Correct it, or declare it missing."
            )
        if isinstance(self.unit, str):
            return pd.Series(_periods(values, self.unit))
        elapsed = np.round(values * self.unit * 1e6).astype("m8[us]")
        if self.type is Type.DURATION:
            return pd.Series(elapsed)
        moments = pd.Series(np.datetime64(self.epoch, "us") + elapsed)
        return moments.dt.time.where(moments.notna(), None) if self.type is Type.TIME else moments

    def holding(self, numbers: pd.Series) -> Clock:
        """A time of day cannot be negative, or reach 24 hours."""
        if self.type is not Type.TIME:
            return self
        seconds = numbers * float(self.unit)
        lasting = ((seconds < 0) | (seconds >= SECONDS_A_DAY)).any()
        return self._replace(type=Type.DURATION) if lasting else self


def _periods(values: np.ndarray, frequency: str) -> np.ndarray:
    """The first day of each of Stata's weeks, months, quarters or half-years since 1960."""
    years, parts = np.divmod(values, {"w": 52, "m": 12, "q": 4, "h": 2}[frequency])
    months = years * 12 + parts * {"w": 0, "m": 1, "q": 3, "h": 6}[frequency]
    starts = (np.datetime64("1960-01") + months.astype("m8[M]")).astype("M8[us]")
    return np.asarray(starts + (parts * 7 * (frequency == "w")).astype("m8[D]"))


SPSS = {
    r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR": Clock(Type.DATE, 1.0, "1582-10-14"),
    r"TIME": Clock(Type.TIME, 1.0),
    r"[DM]TIME": Clock(Type.DURATION, 1.0),
}
STATA = {
    r"%-?t[cC]_?[Hh]{2}[^DdNnYyC]*": Clock(Type.TIME, 1e-3),
    r"%-?t[cC].*": Clock(Type.DATE, 1e-3),
    r"%-?t?d.*": Clock(Type.DATE, float(SECONDS_A_DAY)),
    **{rf"%-?t{unit}.*": Clock(Type.DATE, unit) for unit in "wmqh"},
}
SAS = {
    r"DATETIME|DATEAMPM|MDYAMPM|NLDATM\w*|DT[A-Z]+|([BE]|IS)8601D[NTXZ]": Clock(Type.DATE, 1.0),
    r"TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|NLTIME|([BE]|IS)8601(T[MXZ]|LZ)": Clock(Type.TIME, 1.0),
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]"
    r"|JULIAN|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)|([BE]|IS)8601DA": Clock(
        Type.DATE, float(SECONDS_A_DAY)
    ),
}
FORMATS = {".sav": SPSS, ".zsav": SPSS, ".por": SPSS, ".dta": STATA, ".sas7bdat": SAS, ".xpt": SAS}


def clock_of(suffix: str, display: str | None) -> Clock | None:
    """The clock that a variable's display format stands for, whatever its width."""
    formats = FORMATS[suffix]
    name = display or "" if formats is STATA else (display or "").upper().rstrip("0123456789.")
    return next((clock for form, clock in formats.items() if re.fullmatch(form, name)), None)
