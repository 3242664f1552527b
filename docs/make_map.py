"""Draw the pictures of the README and the manual: `python docs/make_map.py`."""

import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import factormap as fm

DOCS = Path(__file__).resolve().parent

names = {"self_placement": "self", "clinton_placement": "Clinton", "dole_placement": "Dole"}
survey = fm.datasets.anes96().rename(columns=names)
mca = fm.MCA(active=[*names.values(), "party", "education"], supplementary=["vote"]).fit(survey)
figure = fm.plot.categories(mca, trajectories=["party"])
figure.savefig(DOCS / "map.png", dpi=150)

# The survey study shows what its own examples draw.
page, study = (DOCS / "survey.md").read_text(encoding="utf-8"), {}
with TemporaryDirectory() as folder, chdir(folder):
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), study)
for name in ("categories", "respondents"):
    study[name].savefig(DOCS / f"survey-{name}.png", dpi=130)
