"""The columns that survey tools add to an export, which say nothing of the answers.

They are known by their names, which stay with a table however it was read.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from factormap.core.batch import Name


class Tool(NamedTuple):
    signature: frozenset[str]
    """Two of these show the tool."""
    others: re.Pattern[str]


def _tool(signature: str, others: str) -> Tool:
    return Tool(frozenset(signature.split()), re.compile(others))


TOOLS = [
    _tool(  # Qualtrics
        "recordeddate durationinseconds responseid distributionchannel userlanguage ipaddress "
        "externalreference externaldatareference locationlatitude locationlongitude",
        r"startdate|enddate|status|responsetype|progress|finished|recipient\w+"
        r"|q(recaptcha|relevantid|ballotbox|duplicate|totalduration|url|datapolicy)\w*"
        r"|\w+(firstclick|lastclick|pagesubmit|clickcount)|q\d\w*text|(q|fl)\d+do\w*",
    ),
    _tool(  # LimeSurvey, by its codes or its headings
        "submitdate lastpage startlanguage datestamp datesubmitted datestarted datelastaction",
        r"seed|token|startdate|ipaddr|ipaddress|refurl|referrerurl|interviewtime|totaltime"
        r"|(grouptime|questiontime)\w*|g\d+q\d+time",
    ),
    _tool(  # SurveyMonkey
        "respondentid collectorid ipaddress",
        r"startdate|enddate|emailaddress|firstname|lastname|customdata\d*",
    ),
    _tool(  # Microsoft Forms
        "starttime completiontime lastmodifiedtime", r"email|name"
    ),
]
FORM_STAMP = re.compile(
    r"timestamp|horodat(eur|age)|zeitstempel|marcatemporal|carimbodedatahora|tijdstempel"
    r"|informazionicronologiche"
)
"""The first column of Google Forms, in the account's language."""

IDENTIFIERS = ("responseid", "respondentid")
MOST_LOOKED_AT = 5000


def metadata(names: list[Name]) -> list[Name]:
    """Those of the columns that a survey tool added, but for its identifier."""
    keys = {name: _key(name) for name in names[:25] if isinstance(name, str)}
    found: list[Name] = [name for name, key in keys.items() if FORM_STAMP.fullmatch(key)]
    first = set(keys.values())
    for tool in TOOLS:
        signs = len(tool.signature & first)
        if signs > 1 or (
            signs
            and ({"startdate", "enddate"} <= first or {"progress", "durationinseconds"} <= first)
        ):
            found += [
                name
                for name in names[:MOST_LOOKED_AT]
                if (key := _key(str(name))) in tool.signature or tool.others.fullmatch(key)
                if key not in IDENTIFIERS
            ]
    return list(dict.fromkeys(found))


@lru_cache(2**13)
def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
