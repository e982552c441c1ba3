"""`petquant demo`"""

from __future__ import annotations

from argparse import Namespace
from itertools import count
from pathlib import Path

from petquant.cli import options


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands, "demo", "analyse simulated cases with a known truth, and write a report", run
    )
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: a new folder named petquant-demo")


def run(args: Namespace) -> None:
    from petquant.cli.demo_cases.summary import run_demo
    from petquant.files import require_free, write_text
    from petquant.reports.html import to_html

    fresh = (Path("petquant-demo" + (f"-{number}" if number > 1 else "")) for number in count(1))
    report = (args.output or next(folder for folder in fresh if not folder.exists())) / "report.html"
    require_free(report, args.overwrite)
    results = run_demo()
    write_text(report, to_html(results, "PETQuant demo: simulated cases"), args.overwrite)
    options.print_result(results[0], args, f"Open {report.resolve()}")
