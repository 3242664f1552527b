"""The words and the numbers that surveys write where there is no answer."""

import re

CODES = frozenset(
    [
        *(55, 66, 77, 88, 97, 98, 99, -7, -8, -9, -66, -77, -88, -97, -98, -99),
        *(
            sign * int(lead * digits + last)
            for sign in (1, -1)
            for digits in range(2, 8)
            for lead, last in ("77", "88", "95", "96", "97", "98", "99")
        ),
    ]
)

WORDS = re.compile(
    r"(?:"
    r"(?:i )?(?:do ?n.?t|do not|does ?n.?t|does not) (?:know|remember|recall|apply)"
    r"|(?:can.?t|cannot) (?:choose|say)|(?:prefers?|rather) not(?: to)? (?:say|answer)"
    r"|refus\w*|declined|(?:no|non)[ -]?(?:answer|response|opinion|reply|data)"
    r"|not (?:applicable|answered|asked|ascertained|available|known|stated|sure)"
    r"|inap\w*|unknown|unsure|missing|skipped|dk|dkna|ref|n/?a|n\.a"
    r"|ne (?:sait|sais|se prononce|répond) pas|nsp|non[ -]réponse|sans (?:réponse|opinion|objet)"
    r"|non concerné\w*|wei(?:ß|ss) nicht|keine (?:angabe|antwort)|k\. ?a|verweigert"
    r"|no (?:sabe|contesta|responde|aplica|procede)|ns|nc|não (?:sabe|respondeu?|se aplica)"
    r"|non (?:sa|so|risponde)|weet (?:het )?niet|geen antwoord"
    r")",
    re.IGNORECASE,
)


def means_no_answer(label: str) -> bool:
    """Whether a label says so and nothing else, as in "Don't know / Refused" or "99. DK"."""
    bare = re.sub(r"\(.*\)|\[.*\]$", "", label).strip() or label
    parts = re.split(
        r"\s*(?:(?<!\bn)/|[,;]| or )\s*", bare.strip("-0123456789.:=()[] "), flags=re.I
    )
    return all(WORDS.fullmatch(part) for part in parts)
