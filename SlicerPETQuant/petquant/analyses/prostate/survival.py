"""Each column of a cohort table against overall survival, one at a time."""

from collections.abc import Sequence

import numpy as np

from petquant.colours import GUIDE, nth_colour
from petquant.errors import InputError, Question
from petquant.files import StrPath
from petquant.progress import tracked
from petquant.result import Column, Finding, Measure, Plot, Result, Table, Value
from petquant.stats.plots import series
from petquant.stats.survival import Cox, kaplan_meier
from petquant.tables.cohort import categories, cohort_of
from petquant.tables.read import read_table
from petquant.tables.table import InputTable, listed, words

MAX_PATIENTS = 20_000

_DIED = {"1", "yes", "y", "true", "dead", "died", "death", "deceased", "event"}
_LIVED = {"0", "no", "n", "false", "alive", "living", "censored"}
_NOT_A_PSA_LEVEL = {"log", "ln", "log10", "log2", "density", "doubling", "dt", "velocity", "ratio", "group", "response"}
_FEW_EVENTS = 10
_MOST_CURVES, _MOST_IN_FOREST, _MOST_GROUPS = 12, 30, 4


def survival(
    path: StrPath,
    time: str,
    event: str,
    *,
    event_value: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    exclude: Sequence[str] = (),
    include: Sequence[str] = (),
) -> Result:
    """`event_value` is what `event` holds for a death, where that is not 1, yes or dead."""
    table = read_table(path, [name for name in (time, event, id, patient) if name])
    table.require_at_most(MAX_PATIENTS, "patients")
    table, times, died, findings = _outcomes(table, time, event, event_value)
    exclude = [exclude] if isinstance(exclude, str) else exclude
    cohort = cohort_of(table, id=id, patient=patient, exclude=[time, event, *exclude], include=include)
    if cohort.patients is not None and len(set(cohort.patients)) < len(times):
        raise InputError(f"{path}: a patient has several rows, and Cox regression takes one each.")
    rows: list[dict[str, Value]] = []
    fits: dict[str, tuple[Cox, float]] = {}
    for index, name in enumerate(tracked(cohort.names, "Cox regression")):
        values, is_psa = cohort.values[:, index], _is_psa(name, cohort.values[:, index])
        if is_psa and (values <= 0).any():
            raise table.error(int(np.argmax(values <= 0)), table.column(name), "PSA must be above 0 for its logarithm")
        known = ~np.isnan(values)
        values = np.log(values[known]) if is_psa else values[known]
        if fit := Cox.fit(times[known], died[known], values):
            fits[name] = fit, float(values.std(ddof=1))
        counts = {"patients": len(values), "events": int(died[known].sum())}
        rows.append({"name": name, **_estimates(fit), **counts, "per": "unit of its logarithm" if is_psa else "unit"})
    strongest = sorted(fits, key=lambda name: fits[name][0].p)
    curves = [
        _curves(name, cohort.with_features([name]).values[:, 0], times, died, time) for name in strongest[:_MOST_CURVES]
    ]
    associated = [name for name in strongest if fits[name][0].p < 0.05]
    return Result(
        analysis="prostate-survival",
        title="Overall survival",
        headline=f"Associated with survival at p < 0.05: {listed(associated) or 'none'}",
        measures=[Measure("patients", "Patients", len(times)), Measure("events", "Events", int(died.sum()))],
        tables=[Table("covariates", "Cox regression, one covariate at a time", _COLUMNS, rows)],
        findings=[*findings, *cohort.findings, *_cautions(rows, int(died.sum()))],
        plots=[_forest({name: fits[name] for name in fits if name in strongest[:_MOST_IN_FOREST]}), *curves]
        if fits
        else [],
        settings={"time": time, "event": event, "event_value": event_value, "ties": "efron"},
    )


_COLUMNS = [
    Column("name", "Covariate"),
    Column("hazard_ratio", "Hazard ratio"),
    Column("ci_low", "95% from"),
    Column("ci_high", "95% to"),
    Column("p", "p"),
    Column("concordance", "Concordance"),
    Column("patients", "Patients"),
    Column("events", "Events"),
    Column("per", "Per"),
]


def _outcomes(
    table: InputTable, time: str, event: str, event_value: str | None
) -> tuple[InputTable, np.ndarray, np.ndarray, list[Finding]]:
    """The rows that have both, their times, and who died."""
    if table.column(time) == table.column(event):
        raise InputError(f"{table.path}: the time and the event need a column each.")
    times, states = table.numbers(table.column(time)), np.char.lower(categories(table, table.column(event)))
    if (times < 0).any():
        raise table.error(int(np.argmax(times < 0)), table.column(time), "a time cannot be negative")
    known, seen = ~np.isnan(times) & (states != ""), sorted(set(states.tolist()) - {""})
    if event_value is not None:
        deaths = {str(event_value).strip().lower()}
    elif set(seen) <= _DIED | _LIVED and not (_named_for_the_living(event) and not {"dead", "alive"} & set(seen)):
        deaths = _DIED
    else:
        raise Question(table.path, f"Which value of {event} is a death?", "event_value", seen[:10])
    died = np.isin(states[known], list(deaths))
    if not died.any():
        raise InputError(f"{table.path}: nobody has the event. The column {event} holds: {listed(seen)}.")
    unknown = [str(table.row_numbers[index]) for index in np.flatnonzero(~known).tolist()]
    findings = [Finding("no-outcome", f"Rows without a time or an event are left out: {listed(unknown)}.")] * bool(
        unknown
    )
    return table.with_rows(np.flatnonzero(known).tolist()), times[known], died, findings


def _named_for_the_living(header: str) -> bool:
    """Under such a name, 1 may well mean no death."""
    return any(word.startswith(("cens", "cnsr", "alive", "living", "survived", "survivor")) for word in words(header))


def _is_psa(header: str, values: np.ndarray) -> bool:
    is_flag = set(values[~np.isnan(values)]) <= {0, 1}
    return "psa" in words(header) and _NOT_A_PSA_LEVEL.isdisjoint(words(header)) and not is_flag


def _estimates(fit: Cox | None) -> dict[str, Value]:
    keys = ["hazard_ratio", "ci_low", "ci_high", "p", "concordance"]
    if fit is None:
        return dict.fromkeys(keys)
    with np.errstate(over="ignore"):  # per unit, for a covariate whose whole range is far below 1
        ratios = [float(ratio) if 0 < ratio < np.inf else None for ratio in np.exp([fit.coefficient, *fit.interval])]
    return dict(zip(keys, [*ratios, fit.p, fit.concordance], strict=True))


def _cautions(rows: Sequence[dict[str, Value]], events: int) -> list[Finding]:
    findings = []
    if unfit := [str(row["name"]) for row in rows if row["p"] is None]:
        text = f"No hazard ratio exists where the values order the deaths perfectly or do not vary: {listed(unfit)}."
        findings.append(Finding("no-estimate", text))
    if events < _FEW_EVENTS:
        findings.append(Finding("few-events", f"With only {events} events, the intervals and p are rough."))
    if len(rows) > 1:
        findings.append(Finding("many-tests", f"The p values are not corrected for testing {len(rows)} covariates."))
    return findings


def _forest(fits: dict[str, tuple[Cox, float]]) -> Plot:
    """Per standard deviation, since ratios per mL and per year cannot share an axis."""
    names, colour = list(fits)[::-1], nth_colour(0)
    ratios = np.exp(
        np.clip([np.multiply([fits[n][0].coefficient, *fits[n][0].interval], fits[n][1]) for n in names], -9, 9)
    )
    lines = [series("", ratio[1:], [place, place], colour) for place, ratio in enumerate(ratios)]
    lines += [
        series("With its 95% interval", ratios[:, 0], range(len(names)), colour, "points"),
        series("No effect", [1, 1], [-0.5, len(names) - 0.5], GUIDE, "dashed"),
    ]
    return Plot("Forest plot", "Hazard ratio per standard deviation", "", lines, y_categories=names, log_x=True)


def _curves(name: str, values: np.ndarray, times: np.ndarray, died: np.ndarray, time: str) -> Plot:
    """For each value, if there are few; else on either side of the median."""
    levels, median = np.unique(values[~np.isnan(values)]), np.nanmedian(values)
    if len(levels) <= _MOST_GROUPS:
        groups = {f"{level:g}": values == level for level in levels}
    elif median < levels[-1]:
        groups = {f"Up to {median:.4g}": values <= median, f"Above {median:.4g}": values > median}
    else:
        groups = {f"Below {median:.4g}": values < median, f"{median:.4g}": values == median}
    lines = [
        series(f"{label} (n = {members.sum()})", *kaplan_meier(times[members], died[members]), nth_colour(index))
        for index, (label, members) in enumerate(groups.items())
    ]
    return Plot(f"Kaplan-Meier by {name}", time, "Surviving share", lines)
