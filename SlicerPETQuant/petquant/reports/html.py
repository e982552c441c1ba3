"""Results as one self-contained HTML page."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.util import find_spec
from typing import Any

from petquant.colours import TONES
from petquant.reports.figures import plot_image
from petquant.reports.projection import WINDOW_SUV, projection_png, voi_colours
from petquant.reports.text import cells, format_value, heading, shown_tables, with_unit
from petquant.result import Result, View

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d252c; max-width: 1000px; margin: 2em auto; padding: 0 1em }
section { border-top: 1px solid #ccd3d9; margin-top: 2em }
.headline { color: white; font-size: 1.25em; font-weight: 600; padding: .6em .9em; border-radius: 6px }
.finding { background: #fff4dc; border-left: 4px solid #a86400; padding: .4em .8em; margin: .4em 0 }
.row { display: flex; flex-wrap: wrap; gap: 1em 2em; align-items: flex-start; margin: 1em 0 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: .9em; margin-bottom: 1em }
th, td { padding: .25em .55em; border-bottom: 1px solid #e3e7ea; text-align: right }
th:first-child, td:first-child, details td { text-align: left }
td { overflow-wrap: break-word; font-variant-numeric: tabular-nums }
figure { margin: 0 } img { max-width: 100% } figcaption, footer, details { color: #55626d; font-size: .87em }
footer { margin-top: 2em } * { print-color-adjust: exact }
"""


PAGE_END = "<footer>PETQuant is research software, not a medical device.</footer></body></html>\n"


def to_html(results: Sequence[Result], title: str = "PETQuant report") -> str:
    sections = "".join(map(_section, results))
    return f"{page_start(title, _STYLE, 'data:')}<h1>{escape(title)}</h1>\n{sections}{PAGE_END}"


def page_start(title: str, style: str, image_sources: str) -> str:
    """The page can run no script, and load nothing but images from those sources."""
    policy = f"default-src 'none'; img-src {image_sources}; style-src 'unsafe-inline'"
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title><style>{style}</style>'
        "</head><body>"
    )


def findings_html(texts: Iterable[str]) -> str:
    return "".join(f'<p class="finding">{escape(text)}</p>' for text in texts)


def legend_html(names_and_colours: Iterable[Sequence[str]]) -> str:
    return " ".join(
        f'<span style="color:{escape(colour)}">&#9632;</span>&nbsp;{escape(name)}' for name, colour in names_and_colours
    )


def _section(result: Result) -> str:
    provenance = {"inputs": result.inputs, "settings": result.settings, "versions": result.versions}
    parts = [
        f"<h2>{escape(result.title)}</h2>",
        f'<p class="headline" style="background:{TONES[result.tone]}">{escape(result.headline)}</p>',
        findings_html(finding.text for finding in result.findings),
        f'<div class="row">{_table([[m.label, with_unit(m)] for m in result.measures])}{_plots(result)}</div>',
        *(f"<h3>{escape(t.title)}</h3>{_table(cells(t), list(map(heading, t.columns)))}" for t in shown_tables(result)),
        *map(_projections, result.views),
        f"<details><summary>Inputs, settings and versions</summary>{_table(list(_flatten(provenance)))}</details>",
    ]
    return "<section>\n" + "\n".join(parts) + "\n</section>\n"


def _table(rows: Sequence[Sequence[str]], headings: Sequence[str] = ()) -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>" if texts else ""

    body = "".join(line("td", row) for row in rows)
    return f'<div class="scroll"><table>{line("th", headings)}{body}</table></div>' if rows else ""


def _image(data: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{b64encode(data).decode()}">'


def _plots(result: Result) -> str:
    if result.plots and not find_spec("matplotlib"):  # Slicer does not bundle it, and its user may decline it
        return "<p>The plots are left out because Matplotlib is not installed.</p>"
    return "".join(_image(plot_image(plot, "svg"), "svg+xml", plot.title) for plot in result.plots)


def _projections(view: View) -> str:
    sides = {"From the front": 1, "From the left": 0}
    images = "".join(_image(projection_png(view, axis), "png", side) for side, axis in sides.items())
    legend = legend_html(zip((voi.name for voi in view.vois), voi_colours(view), strict=True))
    title = f"<h3>{escape(view.title)}</h3>" if view.title else ""
    return (
        f"{title}<figure>{images}<figcaption>Maximum intensity projections from the front (the patient's right is on "
        f"the left) and from the left, body-weight SUV 0 to {WINDOW_SUV:g}. {legend}</figcaption></figure>"
    )


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key} / ")
        elif value is not None:
            yield [prefix + key, format_value(value)]
