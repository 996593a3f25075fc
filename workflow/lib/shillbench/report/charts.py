"""The three kinds of chart. Each reads the data named `rows`, with `value`, `low` and `high`."""

import json
from itertools import cycle
from typing import Any, NamedTuple

import pandas as pd

Spec = dict[str, Any]
"""A chart in Vega-Lite, or a part of one."""

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888"]
"""Okabe and Ito's palette for colour-blind readers, with grey in place of its pale yellow."""
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right"]
"""One fewer than the colours, so that a reused colour has another shape."""
_SCHEMA = "https://vega.github.io/schema/vega-lite/v6.4.1.json"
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
_TIP = {"expr": "datum.tip"}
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
    x = _number(
        "share",
        title="Fake users, as a share of genuine users",
        axis={"format": ".4~p", "labelFlush": False},
        scale={"padding": 10, "nice": False},
    )
    y = _number("value", title=title, scale={"zero": zero})
    encoding = {"x": x, "y": y, "color": _colour(rows, series)}
    # Whiskers at one size would hide each other, so each series is offset by a few pixels.
    names = series.scale(rows, COLOURS)["domain"]
    step = min(4, 16 / max(len(names), 1)) * bool(rows["low"].notna().any())
    place = f"indexof({json.dumps(names)}, datum.{series.column}) - {(len(names) - 1) / 2}"
    offset = {"expr": f"{step} * ({place})"}
    layers = [
        _layer("line", encoding, strokeWidth=1.8, xOffset=offset),
        _whiskers(encoding, "y", xOffset=offset),
        _points(encoding, rows, series, size=55, xOffset=offset),
    ]
    return _panels(layers, rows, panel, title, height=190)


def bars(rows: pd.DataFrame, category: str, series: Series | None, title: str) -> Spec:
    """A bar for each `category`, and each of `series` if any, in a panel for each model."""
    order = list(rows[category].unique())
    y = _name(category, title=None, sort=order, axis={"ticks": False, "labelPadding": 6})
    encoding = {"x": _number("value", title=title, stack=None), "y": y}
    if series:
        offset = _name(series.column, sort=series.names)
        encoding |= {"yOffset": offset, "color": _colour(rows, series)}
    layers = [
        _layer("bar", encoding, color=COLOURS[0], tooltip=_TIP),
        _whiskers(encoding | {"color": {"value": _INK}}, "x"),
    ]
    return _panels(layers, rows, "model", title, height={"step": 12 if series else 20})


def scatter(rows: pd.DataFrame, series: Series, title: str, ticks: str = _TICKS) -> Spec:
    """`value` against its `cost`, in a panel for each `measure` of cost."""
    x = _number("cost", title=None, scale={"zero": False, "padding": 16})
    y = _number("value", title=title, axis={"format": ticks})
    encoding = {"x": x, "y": y, "color": _colour(rows, series)}
    layers = [_whiskers(encoding, "y"), _points(encoding, rows, series, size=110)]
    spec = _panels(layers, rows, "measure", title, height=200)
    spec["resolve"]["scale"] = {"x": "independent"}
    return spec


def _whiskers(encoding: Spec, axis: str, **style: Any) -> Spec:
    """A missing interval has no length, since Vega warns of a layer with no rows."""
    ends = [
        {"calculate": f"isValid(datum.{old}) ? datum.{old} : datum.value", "as": new}
        for new, old in (("start", "low"), ("end", "high"))
    ]
    encoding = encoding | {axis: _number("start"), f"{axis}2": {"field": "end"}}
    return _layer("rule", encoding, strokeWidth=1.2, opacity=0.7, **style) | {"transform": ends}


def _points(encoding: Spec, rows: pd.DataFrame, series: Series, **style: Any) -> Spec:
    encoding = encoding | {"shape": _name(series.column, scale=series.scale(rows, SHAPES))}
    return _layer("point", encoding, filled=True, opacity=1, tooltip=_TIP, **style)


def _colour(rows: pd.DataFrame, series: Series) -> Spec:
    return _name(series.column, scale=series.scale(rows, COLOURS))


def _panels(layers: list[Spec], rows: pd.DataFrame, panel: str, title: str, height: Any) -> Spec:
    return {
        "config": _THEME,
        "data": {"name": "rows"},
        "facet": _name(panel, title=None, sort=list(rows[panel].unique())),
        "spec": {"layer": layers, "height": height, "width": 230},
        "columns": 3,
        "resolve": {"axis": {"x": "independent"}},
        "$schema": _SCHEMA,
        "usermeta": {"value": title},
    }


def _layer(mark: str, encoding: Spec, **style: Any) -> Spec:
    return {"mark": {"type": mark, **style}, "encoding": encoding}


def _number(column: str, **settings: Any) -> Spec:
    return {"field": column, "type": "quantitative", **settings}


def _name(column: str, **settings: Any) -> Spec:
    return {"field": column, "type": "nominal", **settings}
