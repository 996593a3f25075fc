"""The three kinds of chart. Each reads the data named `rows`, with `value`, `low` and `high`."""

import json
from itertools import cycle
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

Spec = dict[str, Any]
"""A chart in Vega-Lite."""

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888"]
"""Okabe and Ito's palette for colour-blind readers, with grey in place of its pale yellow."""
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right"]
"""One fewer than the colours, so that a reused colour has another shape."""
_INK, _FAINT = "#1c2330", "#596273"
_TICKS = ".6~r"
_THEME = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "facet": {"spacing": 24},
    "axis": {
        **dict.fromkeys(["labelColor", "titleColor"], _FAINT),
        **dict.fromkeys(["domainColor", "tickColor"], "#b8bec9"),
        "gridColor": "#e9ecf1",
        "labelFontSize": 11,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
    },
    # Without a format, the one tick of an axis with a single value is rounded to a whole number.
    "axisQuantitative": {"tickCount": 5, "format": _TICKS},
    "header": {"labelFontSize": 13, "labelFontWeight": "bold", "labelColor": _INK},
    "legend": {
        "orient": "top",
        "title": None,
        "labelFontSize": 12,
        "columns": 4,
        "labelLimit": 300,
        "symbolOpacity": 1,
    },
    "title": {
        "anchor": "start",
        "color": _INK,
        "subtitleColor": _FAINT,
        "fontSize": 15,
        "offset": 14,
    },
}
_TIP: Any = {"expr": "datum.tip"}
"""The page gives each row a `tip`: the same text as in its table of the values."""


class Series(NamedTuple):
    """The column that colours encode. A name has one colour in every chart of a sweep."""

    column: str
    names: list[str]

    def scale(self, rows: pd.DataFrame, marks: list[str]) -> dict[str, list[str]]:
        """The mark of each name that the rows have. A filter on the page changes none."""
        present = set(rows[self.column])
        own = {name: mark for name, mark in zip(self.names, cycle(marks)) if name in present}
        return {"domain": list(own), "range": list(own.values())}


def curves(rows: pd.DataFrame, panel: str, series: Series, title: str, zero: bool = True) -> Spec:
    """`value` against `share`, with a line for each of `series`."""
    x = alt.X(
        "share:Q",
        title="Fake users, as a share of genuine users",
        axis={"format": ".4~p", "labelFlush": False},
        scale={"padding": 10, "nice": False},
    )
    base = alt.Chart().encode(x=x, color=_colour(rows, series))
    y = alt.Y("value:Q", title=title, scale={"zero": zero})
    # Whiskers at one size would hide each other, so each series is offset by a few pixels.
    names = series.scale(rows, COLOURS)["domain"]
    step = min(4, 16 / max(len(names), 1)) * bool(rows["low"].notna().any())
    place = f"indexof({json.dumps(names)}, datum.{series.column}) - {(len(names) - 1) / 2}"
    offset: Any = {"expr": f"{step} * ({place})"}
    layers = [
        base.mark_line(strokeWidth=1.8, xOffset=offset).encode(y=y),
        _whiskers(base, xOffset=offset).encode(y="start:Q", y2="end:Q"),
        _points(base, rows, series, size=55, xOffset=offset).encode(y=y),
    ]
    return _panels(layers, rows, panel, title, height=190)


def bars(rows: pd.DataFrame, category: str, series: Series | None, title: str) -> Spec:
    """A bar for each `category`, and each of `series` if any, in a panel for each model."""
    order = list(rows[category].unique())
    y = alt.Y(f"{category}:N", title=None, sort=order, axis={"ticks": False, "labelPadding": 6})
    base = alt.Chart().encode(y=y)
    if series:
        offset = alt.YOffset(f"{series.column}:N", sort=series.names)
        base = base.encode(yOffset=offset, color=_colour(rows, series))
    x = alt.X("value:Q", title=title, stack=None)
    layers = [
        base.mark_bar(color=COLOURS[0], tooltip=_TIP).encode(x=x),
        _whiskers(base).encode(x="start:Q", x2="end:Q", color=alt.value(_INK)),
    ]
    return _panels(layers, rows, "model", title, height={"step": 12 if series else 20})


def scatter(rows: pd.DataFrame, series: Series, title: str, ticks: str = _TICKS) -> Spec:
    """`value` against its `cost`, in a panel for each `measure` of cost."""
    x = alt.X("cost:Q", title=None, scale={"zero": False, "padding": 16})
    y = alt.Y("value:Q", title=title, axis={"format": ticks})
    base = alt.Chart().encode(x=x, color=_colour(rows, series))
    layers = [
        _whiskers(base).encode(y="start:Q", y2="end:Q"),
        _points(base, rows, series, size=110).encode(y=y),
    ]
    spec = _panels(layers, rows, "measure", title, height=200)
    spec["resolve"]["scale"] = {"x": "independent"}
    return spec


def _whiskers(base: Any, **style: Any) -> Any:
    """A missing interval has no length, since Vega warns of a layer with no rows."""
    ends = {"start": "low", "end": "high"}
    known = {new: f"isValid(datum.{old}) ? datum.{old} : datum.value" for new, old in ends.items()}
    return base.transform_calculate(**known).mark_rule(strokeWidth=1.2, opacity=0.7, **style)


def _points(base: Any, rows: pd.DataFrame, series: Series, **style: Any) -> Any:
    shape = alt.Shape(f"{series.column}:N", scale=series.scale(rows, SHAPES))
    return base.mark_point(filled=True, opacity=1, tooltip=_TIP, **style).encode(shape=shape)


def _colour(rows: pd.DataFrame, series: Series) -> Any:
    return alt.Color(f"{series.column}:N", scale=series.scale(rows, COLOURS))


def _panels(layers: list[Any], rows: pd.DataFrame, panel: str, title: str, height: Any) -> Spec:
    facet = alt.Facet(f"{panel}:N", title=None, sort=list(rows[panel].unique()))
    chart = alt.layer(*layers, data=alt.NamedData("rows"), width=230, height=height)
    wrapped = chart.facet(facet, columns=3).resolve_axis(x="independent")
    return {**wrapped.to_dict(validate=False), "config": _THEME, "usermeta": {"value": title}}
