"""The tables and networks that come with the product."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from bcsl_core.errors import require
from bcsl_core.graph.graph import Graph
from bcsl_core.install import DASHBOARD
from bcsl_core.simulation.bif import read_bif
from bcsl_core.simulation.network import BayesNet

FOLDER = DASHBOARD / "sample_data"

NETWORKS = {
    "wellbeing": "Wellbeing (11 yes-or-no variables)",
    "asia": "Asia (8 yes-or-no variables)",
    "child": "Child (20 variables)",
    "insurance": "Insurance (27 variables)",
    "alarm": "Alarm (37 variables)",
    "pigs": "Pigs (441 variables)",
}
_REPOSITORY = "as kept in Marco Scutari's bnlearn repository (CC BY-SA 3.0)."


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    description: str
    credit: str
    target: str  # a natural outcome for blankets and odds ratios
    simulated: bool = True
    seed: int = 1  # that a simulated table was drawn with

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.csv"

    @property
    def truth_path(self) -> Path | None:
        path = FOLDER / f"{self.name}.truth.csv"
        return path if path.is_file() else None

    def truth(self) -> Graph | None:
        """The true DAG over the table's columns, where one is known."""
        if not self.truth_path:
            return None
        names = list(pd.read_csv(self.path, nrows=0).columns)
        return Graph.from_arcs(names, pd.read_csv(self.truth_path).itertuples(index=False))


_SAMPLES = (
    Sample(
        "wellbeing",
        "Wellbeing survey",
        "11 yes-or-no items from 1,000 simulated people, with a known true network. "
        "Start here: this draw was picked because the vote keeps one edge and drops another.",
        "Simulated from an invented network, in the manner of Hullam et al. Not medical evidence.",
        "Depression",
        seed=41,
    ),
    Sample(
        "asia",
        "Asia chest clinic",
        "The textbook network of 8 yes-or-no variables, in 5,000 simulated patients. "
        "One edge is too faint to find, and one variable is computed from two others.",
        f"Simulated from the network of Lauritzen and Spiegelhalter (1988), {_REPOSITORY}",
        "dysp",
    ),
    Sample(
        "child",
        "Child heart disease",
        "20 variables with up to 6 levels, in 1,000 simulated newborns.",
        f"Simulated from the network of Spiegelhalter and Cowell (1992), {_REPOSITORY}",
        "Sick",
    ),
    Sample(
        "alarm",
        "Alarm patient monitor",
        "37 variables in only 500 simulated patients, so the vote has many asymmetric edges "
        "to settle.",
        f"Simulated from the network of Beinlich et al. (1989), {_REPOSITORY}",
        "HYPOVOLEMIA",
    ),
    Sample(
        "smokers",
        "Smokers' health follow-up",
        "Real data: habits, diagnoses and medication of 1,629 US smokers in 1971, and who had "
        "died by 1992. No true network is known. Set time tiers first, under Prior knowledge, "
        "or arrows may point back in time.",
        "NHANES I Epidemiologic Follow-up Study, US National Center for Health Statistics, as "
        "prepared by Hernán and Robins. From the causaldata package (MIT).",
        "Died_by_1992",
        simulated=False,
    ),
    Sample(
        "sachs",
        "Protein signalling",
        "Real data: 11 continuous measurements in 7,466 immune cells. The truth is the usual "
        "17-edge reference network, which is itself an estimate.",
        "Sachs, Perez, Pe'er, Lauffenburger and Nolan (2005), Science 308:523. "
        "From the Causal Discovery Toolbox (MIT).",
        "Akt",
        simulated=False,
    ),
)
SAMPLES = {sample.name: sample for sample in _SAMPLES}


def load_network(name: str | Path) -> BayesNet:
    """A bundled network by its name, or the network in a BIF file."""
    if str(name).lower() in NETWORKS:
        return _bundled(str(name).lower())
    require(
        Path(name).exists(),
        f"There is no network or file named {str(name)!r}. "
        f"Give the path of a BIF file, or one of {', '.join(NETWORKS)}.",
    )
    return read_bif(name)


@cache
def _bundled(name: str) -> BayesNet:
    return read_bif(FOLDER / "networks" / f"{name}.bif")
