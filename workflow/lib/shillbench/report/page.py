"""report.html: one file that needs nothing else."""

import json
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from shillbench.report import listings, wording
from shillbench.report.content import Content
from shillbench.report.figures import LEAD
from shillbench.report.latex import to_latex
from shillbench.report.printed import FILTERS


def render(content: Content, chart_library: str) -> str:
    """The page. `chart_library` is the script that defines `vegaEmbed`."""
    templates = Environment(
        loader=PackageLoader("shillbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # A chart's keys keep their order, and its rows take no more room than they need.
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {
        "prose": _prose,
        "latex": to_latex,
        "counted": wording.counted,
        "dataset_label": wording.dataset_label,
        "indented": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    }
    cells = content.parts[0].view.tables["pooled"]
    return templates.get_template("page.html").render(
        content=content,
        described=content.described,
        lead=LEAD,
        audit_table=listings.audit,
        filters={name: list(cells[name].unique()) for name in FILTERS},
        chart_library=Markup(chart_library),
    )


def _prose(text: str) -> Markup:
    """Text with its `names` marked."""
    return Markup(re.sub(r"`([\w:=.,/\[\]{} -]+)`", r"<code>\1</code>", str(escape(text))))
