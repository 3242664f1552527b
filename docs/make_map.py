"""Draw the README's map: `python docs/make_map.py`."""

from pathlib import Path

import factormap as fm

names = {"self_placement": "self", "clinton_placement": "Clinton", "dole_placement": "Dole"}
survey = fm.datasets.anes96().rename(columns=names)
mca = fm.MCA(active=[*names.values(), "party", "education"], supplementary=["vote"]).fit(survey)
figure = fm.plot.categories(mca, trajectories=["party"])
figure.savefig(Path(__file__).with_name("map.png"), dpi=150)
