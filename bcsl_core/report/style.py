"""The colours, figure layout and text escaping that every figure and page shares.

The colours are mid-tones that show on white and on near-black, and figures leave their text colour
and background unset, so one figure serves the light theme, the dark theme and the report.
"""

import html
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import plotly.graph_objects as go

BLUE = "#3b82d6"
ORANGE = "#d97a16"
GREEN = "#159a7a"
RED = "#dc4f5c"
PURPLE = "#9668d9"
GREY = "#7c8798"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, RED, GREY)
GRID = "rgba(124,135,152,0.2)"
CLEAR = "rgba(0,0,0,0)"
FONT = '"Source Sans", "Source Sans Pro", "Segoe UI", Helvetica, Arial, sans-serif'


def faded(colour: str, opacity: float) -> str:
    """A "#rrggbb" colour that lets the background through."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"


SEQUENTIAL = ((0.0, faded(BLUE, 0.04)), (1.0, faded(BLUE, 1)))


def plot_text(text: str) -> str:
    """A user's text as plotly will show it literally: no tags, formulas or hover templates."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def markdown_text(text: str) -> str:
    """A user's text as Streamlit's Markdown will show it literally."""
    # Links, emoji and icons are found after backslashes are removed; a word joiner splits them.
    unlinked = re.sub(r"(:(?=\S)|@|ww(?=w\.)|[<>~-](?=[-=>]))", "\\1\u2060", " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def shortened(text: str, length: int = 28) -> str:
    """Cut from the middle, since related names often differ only at the end."""
    if len(text) <= length:
        return text
    tail = length // 3
    return f"{text[: length - tail - 1]}…{text[-tail:]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def new_figure(height: int = 360, **layout: Any) -> "go.Figure":
    """An empty figure in the house style. Keywords go to its layout."""
    import plotly.graph_objects as go  # slow to import, and most commands draw nothing

    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True}
    figure = go.Figure(
        layout={
            "template": {},  # copying a real template takes longer than drawing most figures
            "height": height,
            "colorway": PALETTE,
            "font": {"family": FONT, "size": 13},
            "paper_bgcolor": CLEAR,
            "plot_bgcolor": CLEAR,
            "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
            "xaxis": axis,
            "yaxis": axis,
        }
    )
    return figure.update_layout(**layout) if layout else figure


def vanished_levels(resamples: int) -> list[str]:
    """A sentence, if any resample lost a rare level."""
    sentence = f"In {resamples:,} of the resamples some rare level had no row; it stayed a level."
    return [sentence] * bool(resamples)
