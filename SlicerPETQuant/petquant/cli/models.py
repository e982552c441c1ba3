"""`petquant models`"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from petquant.cli import options
from petquant.errors import InputError
from petquant.segmentation.published import PUBLISHED


def register(commands: options.Commands) -> None:
    group = commands.add_parser("models", help="list, download, import and remove segmentation models")
    actions = group.add_subparsers(required=True, metavar="ACTION")
    options.add_command(actions, "list", "the installed models", _then_list(lambda _: None))

    fetch = options.add_command(
        actions, "download", "fetch TotalSegmentator's weights from GitHub", _then_list(_download)
    )
    fetch.add_argument("names", nargs="*", metavar="NAME", help=f"{' or '.join(PUBLISHED)}; default: both")

    add = options.add_command(actions, "import", "copy a model into the store", _then_list(_import))
    add.add_argument("path", type=Path, metavar="PATH", help="a zip, TotalSegmentator's folder, or a model's folder")
    add.add_argument("--name", help="default: the name of its data set")
    add.add_argument("--orientation", help="of a plain nnU-Net's training images, such as LPS or RAS")
    add.add_argument("--rename", action="append", default=[], metavar="LABEL=ORGAN", help="repeatable")

    remove = options.add_command(actions, "remove", "delete an installed model", _then_list(_remove))
    remove.add_argument("name", metavar="NAME")


def _then_list(act: Callable[[Namespace], None]) -> Callable[[Namespace], None]:
    def run(args: Namespace) -> None:
        from petquant.segmentation.choice import list_models

        act(args)
        options.print_result(list_models(), args)

    return run


def _download(args: Namespace) -> None:
    from petquant.segmentation.download import download

    if unknown := [name for name in args.names if name not in PUBLISHED]:
        raise InputError(f"{unknown[0]} cannot be downloaded. The choices are {' and '.join(PUBLISHED)}.")
    for name in args.names or PUBLISHED:
        download(PUBLISHED[name])


def _import(args: Namespace) -> None:
    from petquant.segmentation.sources import import_models

    if not all("=" in pair for pair in args.rename):
        raise InputError("--rename takes LABEL=ORGAN, such as gland=prostate.")
    rename = dict(pair.rsplit("=", 1) for pair in args.rename)
    import_models(args.path, name=args.name, orientation=args.orientation, rename=rename, overwrite=args.overwrite)


def _remove(args: Namespace) -> None:
    from petquant.segmentation.store import remove

    remove(args.name)
