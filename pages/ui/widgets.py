"""Figures, tables, tabs, warnings and headline numbers, shown the same way on every page."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from bcsl_core.report.spreadsheets import csv_bytes
from bcsl_core.report.style import markdown_text

# A function is called only on download.
Numbers: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame]

_TOOLBAR = {
    "displaylogo": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
    "toImageButtonOptions": {"scale": 3},
}


def show_figure(
    figure: go.Figure,
    how_to_read: str,
    numbers: Numbers,
    *,
    key: str,
    on_click: Callable[[dict[str, Any]], object] | None = None,
) -> None:
    """`key` also names the downloaded files.

    `on_click` gets a clicked point once, before the page is drawn again.
    """

    def clicked() -> None:
        if on_click and (points := st.session_state[key].selection.points):
            on_click(points[-1])

    st.plotly_chart(
        figure,
        key=key,
        config=_TOOLBAR,
        on_select=clicked if on_click else "ignore",
        selection_mode="points",
        height=figure.layout.height or "content",
    )

    def svg() -> str:
        from bcsl_core.report.figure_svg import figure_svg  # matplotlib is slow to import

        return figure_svg(figure)

    with footer(how_to_read):
        download_numbers(numbers, key)
        download("SVG", svg, f"{key}.svg", "This figure, for print")


def show_table(
    table: pd.DataFrame,
    how_to_read: str = "",
    *,
    key: str,
    selectable: bool = False,
    on_click: Callable[[int], object] | None = None,
    numbers: Numbers | None = None,
    **options: Any,
) -> int | None:
    """Returns the position of the row clicked, if `selectable`. Options go to st.dataframe.

    `on_click` gets that position once, before the page is drawn again.
    """

    def row() -> int | None:
        selection = st.session_state[key].selection
        rows = [*(row for row, _ in selection.cells), *selection.rows]
        return rows[0] if rows and rows[0] < len(table) else None

    def clicked() -> None:
        if on_click and (position := row()) is not None:
            on_click(position)

    rounded = {
        name: st.column_config.NumberColumn(format="%.3f")
        for name in table.select_dtypes("floating")
    }
    options["column_config"] = rounded | options.get("column_config", {})
    options.setdefault("hide_index", not _has_row_names(table))
    options.setdefault("placeholder", "–")
    if selectable or on_click:
        modes = ["single-cell", *["single-row"] * selectable]
        options = {"selection_mode": modes, "on_select": clicked} | options
    st.dataframe(table, key=key, **options)
    with footer(how_to_read):
        download_numbers(table if numbers is None else numbers, key)
    return row() if selectable else None


def show_warnings(warnings: Iterable[str]) -> None:
    if lines := [markdown_text(line) for line in warnings]:
        text = lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)
        st.warning(text, icon=":material/warning:")


def show_metrics(values: Mapping[str, object], helps: Mapping[str, str] | None = None) -> None:
    """A row of headline numbers, by label."""
    with st.grid(max(len(values), 1), min_column_width=110, border=True):
        for label, value in values.items():
            shown = f"{value:,}" if isinstance(value, int) else str(value)
            st.metric(label, markdown_text(shown), help=(helps or {}).get(label))


@contextmanager
def open_tab(labels: Iterable[str], key: str) -> Iterator[str]:
    """Draw tabs, enter the open one and give its label, so that the others cost nothing."""
    labels = list(labels)
    tabs = st.tabs(labels, key=key, on_change="rerun")
    place = next((place for place, tab in enumerate(tabs) if tab.open), 0)
    with tabs[place]:
        yield labels[place]


def footer(how_to_read: str) -> Any:
    """The line under a figure. Put its download buttons inside the container returned."""
    row = st.container(horizontal=True, horizontal_alignment="right", wrap=False, gap="small")
    if how_to_read:
        row.caption(f"**How to read this.** {how_to_read}", width="stretch")
    return row


def download(label: str, content: Callable[[], str | bytes], file_name: str, tip: str) -> None:
    """A small button whose file is made only when it is pressed."""
    st.download_button(
        label,
        content,
        file_name,
        key=f"download_{file_name}",
        help=tip,
        icon=":material/download:",
        type="tertiary",
        size="small",
        on_click="ignore",
    )


def download_numbers(numbers: Numbers, name: str) -> None:
    def csv() -> bytes:
        return csv_bytes(numbers() if callable(numbers) else numbers, for_excel=True)

    download("CSV", csv, f"{name}.csv", "The numbers, for a spreadsheet")


def _has_row_names(table: pd.DataFrame) -> bool:
    return not pd.api.types.is_integer_dtype(table.index)
