"""index.html: every case with its VOIs outlined, so that a bad mask stands out."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from petquant.batch.folder import TABLE, case_folder
from petquant.batch.manifest import Case
from petquant.batch.record import Picture, Record
from petquant.batch.table import Report
from petquant.colours import TONES
from petquant.reports.html import PAGE_END, findings_html, legend_html, page_start
from petquant.reports.projection import WINDOW_SUV
from petquant.result import Result

_MOST_IN_LEGEND = 12
_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; color: #1d252c; margin: 1.5em }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(330px, 1fr)); gap: 1em; margin: 1em 0 }
article { border: 1px solid #ccd3d9; border-top: 5px solid; border-radius: 4px; padding: .6em; overflow-wrap: anywhere }
h2 { font-size: 1.05em; margin: 0 } p { margin: .35em 0 } figure { margin: .4em 0 }
figure div { display: flex; gap: 4px } figure a { flex: 1; min-width: 0 }
img { width: 100%; height: 240px; object-fit: contain }
.finding { background: #fff4dc; border-left: 4px solid #a86400; padding: .2em .6em }
small, figcaption, footer { color: #55626d; font-weight: normal }
"""


def write_index(path: Path, summary: Result, cases: Sequence[Case], report: Report) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(page_start("PETQuant batch", _STYLE, "'self' file:"))
        file.write(
            f"<h1>{escape(summary.headline)}</h1>\n"
            f'<p>The numbers are in <a href="{TABLE}">{TABLE}</a>. A PET is in maximum intensity projection from '
            "the front (the patient's right is on the left) and from the left, "
            f"body-weight SUV 0 to {WINDOW_SUV:g}, and a CT or MRI in slices through its VOI.</p>"
            f"{findings_html([finding.text for finding in summary.findings])}\n<main>\n"
        )
        file.writelines(_failure(case, reason) for case in cases if isinstance(reason := report(case), str))
        file.write("</main><main>\n")
        file.writelines(_card(case, record) for case in cases if isinstance(record := report(case), Record))
        file.write(f"</main>{PAGE_END}")


def _article(case: Case, colour: str, body: str) -> str:
    heading = f"<h2>{escape(case.name)} <small>{case.analysis.name}</small></h2>"
    return f'<article style="border-top-color:{colour}">{heading}{body}</article>\n'


def _failure(case: Case, reason: str) -> str:
    return _article(case, TONES["alert"], f"<p>Failed. {escape(reason)}</p>")


def _card(case: Case, record: Record) -> str:
    folder = case_folder(case)
    figures = "".join(_figure(folder, picture) for picture in record.pictures)
    links = [f'<a href="{quote(f"{folder}/{n}")}">{escape(n)}</a>' for n in record.files if not n.endswith(".png")]
    body = f"<p>{escape(record.headline)}</p>{figures}{findings_html(record.findings)}<small>{', '.join(links)}</small>"
    return _article(case, TONES[record.tone], body)


def _figure(folder: str, picture: Picture) -> str:
    images = "".join(
        f'<a href="{link}"><img loading="lazy" alt="From the {side}" src="{link}"></a>'
        for side, link in zip(("front", "left"), (quote(f"{folder}/{name}") for name in picture.files), strict=True)
    )
    legend = legend_html(picture.legend[:_MOST_IN_LEGEND])
    return f"<figure><div>{images}</div><figcaption>{escape(picture.title)} {legend}</figcaption></figure>"
