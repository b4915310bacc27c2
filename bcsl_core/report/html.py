"""The report: one HTML file that works offline and holds no participant's row."""

from functools import cache
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.report.contents import sections
from bcsl_core.report.findings import findings
from bcsl_core.report.glossary import GLOSSARY
from bcsl_core.report.methods_text import methods_text
from bcsl_core.report.network import Drawing
from bcsl_core.report.network_view import read_asset, view_html, view_script, view_styles
from bcsl_core.report.repeat import command_line, python_snippet
from bcsl_core.report.sections import Exhibit
from bcsl_core.report.svg import network_svg

TABLE_ROWS = 40
_LIMITS = (
    "The methods assume that no hidden variable affects two of those in the table, and that rows "
    "are independent. An edge is a direct dependence, and an arrow alone does not prove a cause.",
    "A missing edge may only mean too few rows. Results can also change with the cut-points and "
    "with which variables are included.",
)
_TERMS = {
    "learned": ("cpdag", "asymmetric_edge", "aee"),
    "stability": ("edge_stability",),
    "posterior": ("posterior", "markov_blanket"),
    "odds_ratios": (
        "mbg_odds_ratio",
        "adjusted_odds_ratio",
        "logistic_regression",
        "crude_odds_ratio",
    ),
    "pair_odds": ("mbg_odds_ratio", "adjusted_odds_ratio", "crude_odds_ratio"),
    "ising": ("ising_weight", "bootstrap_proportion", "cs_coefficient"),
    "comparison": ("spouse",),
}
_ABBREVIATIONS = {"aee", "bcsl", "mbg", "shd", "f1"}


class _Table(NamedTuple):
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    total: int


def report_html(analysis: Analysis) -> str:
    terms = dict.fromkeys(key for slot in analysis.results for key in _TERMS.get(slot, ()))
    return _template().render(
        title=analysis.title or "Analysis",
        version=analysis.version,
        digest=analysis.summary.digest,
        findings=findings(analysis).values(),
        warnings=analysis.warnings,
        limits=_LIMITS,
        sections={
            title: [item if isinstance(item, str) else _rendered(item) for item in items]
            for title, items in sections(analysis).items()
        },
        methods=methods_text(analysis),
        command=command_line(analysis),
        snippet=python_snippet(analysis),
        terms=[GLOSSARY[key] for key in terms],
        styles=Markup(view_styles() + read_asset("report.css")),
        libraries=[Markup(get_plotlyjs()), Markup(view_script())],
        script=Markup(read_asset("report.js")),
    )


def _rendered(exhibit: Exhibit) -> dict[str, Any]:
    parts: dict[str, Any] = exhibit._asdict()
    match exhibit.content:
        case go.Figure() as figure:  # plotly's JSON escapes <, > and /
            parts |= {"plot": Markup(figure.to_json()), "height": figure.layout.height}
        case Drawing() as drawing:
            parts |= {"view": Markup(view_html(drawing, 520)), "svg": Markup(network_svg(drawing))}
        case table:
            parts["table"] = _table(table)
    return parts


def _table(table: pd.DataFrame) -> _Table:
    shown = table.head(TABLE_ROWS)
    if len(shown):
        shown = shown.loc[:, (shown != "").any()]
    return _Table(
        [_heading(name) for name in shown.columns],
        [kind.kind in "iuf" for kind in shown.dtypes],
        [[_cell(value) for value in row] for row in shown.itertuples(index=False)],
        len(table),
    )


def _heading(column: str) -> str:
    text = " ".join(w.upper() if w in _ABBREVIATIONS else w for w in column.split("_"))
    return text[:1].upper() + text[1:]


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:,.2f}" if -1e6 < value < 1e6 else f"{value:.1e}"
    return f"{value:,}" if isinstance(value, int | np.integer) else str(value)


@cache
def _template() -> jinja2.Template:
    options: Any = {"trim_blocks": True, "lstrip_blocks": True}
    return jinja2.Environment(autoescape=True, **options).from_string(read_asset("report.html"))
