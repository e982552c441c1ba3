"""Reading a manifest: one row a case and analysis."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from petquant.batch.analyses import ANALYSES, Analysis, analysis_named
from petquant.batch.columns import plain_cells, sort_columns
from petquant.batch.command import WRITTEN_FILES, Command, RowParser, with_column_names
from petquant.errors import InputError
from petquant.files import StrPath
from petquant.result import Finding
from petquant.segmentation import store
from petquant.segmentation.anatomy import organ_named
from petquant.tables.batch_table import ANALYSIS, CASE
from petquant.tables.file_list import resolve_cell
from petquant.tables.read import read_table
from petquant.tables.table import InputTable, listed, name_key

MAX_CASES = 20_000

_DAYS = ("date", "treatment_start")
_WORKBOOK_NUMBER = re.compile(r"-?\d\.\d{16}e[+-]\d+")

ParserBuilder = Callable[[type[ArgumentParser]], ArgumentParser]


@dataclass(frozen=True)
class Case:
    name: str
    analysis: Analysis
    copied: Mapping[str, str | float]
    args: Namespace = field(default_factory=Namespace)
    inputs: Mapping[Path, str] = field(default_factory=dict)  # with the column of each
    problem: str = ""  # why the row cannot be run
    segments: bool = False


@dataclass(frozen=True)
class Manifest:
    path: Path
    cases: list[Case]
    findings: list[Finding]


def commands_of(build_parser: ParserBuilder) -> dict[str, Command]:
    root = build_parser(RowParser)
    return {analysis.name: Command(root, analysis.command) for analysis in ANALYSES}


def read_manifest(path: StrPath, build_parser: ParserBuilder) -> Manifest:
    """What is wrong with the table as a whole is refused. What is wrong with one row becomes that case's problem."""
    table = read_table(Path(path).parent.resolve() / Path(path).name, [CASE, ANALYSIS], textual=True)
    table.require_at_most(MAX_CASES, "cases")
    names, analyses = _names_and_analyses(table)
    commands, used = commands_of(build_parser), sorted({analysis.name for analysis in analyses})
    columns = sort_columns(table, commands, used)
    for name in used:
        _check_columns(table, name, commands[name])
    options = {
        name: {table.headers[column]: _option_cells(table, column, commands[name]) for column in columns.options}
        for name in used
    }
    copied = {name: plain_cells(table, column) for name, column in columns.copied.items()}
    cases = []
    for index, (name, analysis) in enumerate(zip(names, analyses, strict=True)):
        about = name, analysis, {header: cells[index] for header, cells in copied.items()}
        filled = {header: cells[index] for header, cells in options[analysis.name].items() if cells[index]}
        try:
            args = _parsed(filled, analysis, commands[analysis.name])
            inputs, segments = _located(args, table, filled), _segments(analysis, args)
            if segments and args.model is None:
                inputs |= dict.fromkeys(_default_models(analysis.command[0]), "model")
            cases.append(Case(*about, args, inputs, segments=segments))
        except InputError as error:
            cases.append(Case(*about, problem=with_column_names(str(error))))
    notes = {
        "copied-columns": copied and f"Not options, and only copied to the table: {listed([*copied], 30)}.",
        "personal-columns": columns.personal and f"Left out as personal: {listed(columns.personal)}.",
        "footer": table.has_footer and f"What follows row {table.row_numbers[-1]} is taken as notes, and is not run.",
    }
    return Manifest(table.path, cases, [Finding(code, text) for code, text in notes.items() if isinstance(text, str)])


def _names_and_analyses(table: InputTable) -> tuple[list[str], list[Analysis]]:
    case, analysis = table.column(CASE), table.column(ANALYSIS)
    names, analyses, first_rows = [row[case] for row in table.rows], [], dict[tuple[str, str], int]()
    for index, (name, number) in enumerate(zip(names, table.row_numbers, strict=True)):
        if not name:
            raise table.error(index, case, "the cell is empty")
        with table.in_row(index):
            analyses.append(analysis_named(table.rows[index][analysis]))
        if (first := first_rows.setdefault((name.casefold(), analyses[-1].name), number)) != number:
            raise InputError(f"{table.path}: rows {first} and {number} have the same case and analysis. Rename one.")
    return names, analyses


def _check_columns(table: InputTable, analysis: str, command: Command) -> None:
    present = [command.columns[key] for key in map(name_key, table.headers) if key in command.columns]
    if missing := [name for name in command.required if name not in present]:
        raise table.unknown_column(f"The analysis {analysis} needs the column {missing[0]}.")
    if repeated := [name for name in present if present.count(name) > 1]:
        raise InputError(f"{table.path}: 2 columns give the {repeated[0]} of the analysis {analysis}.")


def _option_cells(table: InputTable, column: int, command: Command) -> list[str]:
    """As they would be typed on the command line."""
    name, texts = command.columns.get(name_key(table.headers[column])), table.texts(column)
    if name in command.numbers:
        cells = zip(texts, plain_cells(table, column), strict=True)
        return [text if isinstance(cell, str) else _typed(cell) for text, cell in cells]
    if table.separator is None:  # a workbook makes numbers and times of what is typed
        texts = [text.removesuffix(" 00:00:00") for text in texts] if name in _DAYS else texts
        return [_typed(float(text)) if _WORKBOOK_NUMBER.fullmatch(text) else text for text in texts]
    if name in command.lists_of_numbers and table.separator != "," and table.decimal == ",":
        return [text.replace(",", ".") for text in texts]
    return texts


def _typed(number: float) -> str:
    return repr(number).removesuffix(".0")


def _parsed(filled: Mapping[str, str], analysis: Analysis, command: Command) -> Namespace:
    if foreign := [header for header in filled if name_key(header) not in command.columns]:
        raise InputError(f"The analysis {analysis.name} takes no {foreign[0]}. Empty that cell.")
    return command.parse({command.columns[name_key(header)]: cell for header, cell in filled.items()})


def _located(args: Namespace, table: InputTable, filled: Mapping[str, str]) -> dict[Path, str]:
    """Make the paths in `args` absolute, and return them."""
    inputs: dict[Path, str] = {}

    def locate(value: Any, name: str) -> Any:
        if isinstance(value, list):
            return [locate(item, name) for item in value]
        if not isinstance(value, Path):
            return value
        headers = [header for header, cell in filled.items() if value in (Path(p.strip()) for p in cell.split(";"))]
        inputs.setdefault(path := resolve_cell(table, str(value)), headers[0] if headers else name)
        return path

    if isinstance(model := vars(args).get("model"), str) and "device" in args:  # a segmentation model's name or path
        if store.is_installed(model):
            inputs[store.store_folder() / model] = "model"
        elif resolve_cell(table, model).exists() or Path(model.replace("\\", "/")).name != model:
            args.model = Path(model)
    vars(args).update({name: locate(value, name) for name, value in vars(args).items() if name not in WRITTEN_FILES})
    return inputs


def _segments(analysis: Analysis, args: Namespace) -> bool:
    if not analysis.segments_ct or not args.ct:
        return False
    return not args.mask if "mask" in args else any(len(files) < 2 for files in (*args.baseline, *args.follow_up))


def _default_models(organ: str) -> list[Path]:
    return [
        store.store_folder() / model.name for model in organ_named(organ).defaults if store.is_installed(model.name)
    ]
