"""The commands that write files. Each returns its files, and none is written until all exist."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bcsl_core import api
from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.files import require_writable, write_files
from bcsl_core.analysis.options import make_plan
from bcsl_core.analysis.plan import Plan
from bcsl_core.analysis.run import changed_results, run_plan
from bcsl_core.analysis.start import start_analysis, with_rows
from bcsl_core.cli.running import Stopwatch, running
from bcsl_core.cli.settings import given_settings
from bcsl_core.cli.summary import summarise
from bcsl_core.data.recipe import DEFAULT_RECIPE, Recipe
from bcsl_core.data.recipe_file import read_recipe
from bcsl_core.errors import require
from bcsl_core.parallel import DEFAULT_SEED
from bcsl_core.progress import Progress
from bcsl_core.report.findings import findings
from bcsl_core.report.spreadsheets import csv_bytes
from bcsl_core.report.tables import table_files


class Output(NamedTuple):
    files: dict[str, bytes]
    summary: dict[str, Any]
    lines: list[str]  # for the terminal


def run(arguments: argparse.Namespace) -> None:
    require_writable(arguments.out)
    command = {"report": _report, "simulate": _simulate}.get(arguments.command, _method)
    with running(arguments) as progress:
        files, summary, lines = command(arguments, progress)
        summary = {"command": arguments.command, **summary, "files": [*files, "summary.json"]}
        files["summary.json"] = json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n"
        _spare_inputs(arguments, files)
        write_files(arguments.out, files)
    for warning in summary["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)
    print(*lines, f"Wrote {len(files)} files in {arguments.out}", sep="\n")


def _method(arguments: argparse.Namespace, progress: Progress) -> Output:
    command, typed = arguments.command, vars(arguments)
    settings = given_settings(arguments)
    choices = typed.get("target", ()), typed.get("skip", ())
    make_plan(command, settings, *choices)  # refuse a bad setting before reading the table
    progress.stage("Reading the table")
    analysis = start_analysis(
        arguments.data,
        _recipe(arguments),
        arguments.exclude,
        typed.get("knowledge"),
        arguments.truth,
        arguments.binary,
    )
    plan = make_plan(command, settings, *choices, analysis.dataset)
    with Stopwatch() as watch:
        analysis = run_plan(analysis, plan, progress)
    if command == "analyse":
        return _everything(analysis, arguments, progress, watch.times, arguments.keep_rows)
    files = table_files(analysis)
    if command == "ising":
        files["edges.csv"] = files.pop("ising_edges.csv")
    return Output(files, summarise(analysis, watch.times), _told(analysis))


def _report(arguments: argparse.Namespace, progress: Progress) -> Output:
    from bcsl_core.analysis.saved import load

    saved = analysis = load(arguments.saved)
    rows = arguments.keep_rows or saved.dataset is not None
    plan = Plan.of(saved) if arguments.seed is None else Plan.of(saved).with_seed(arguments.seed)
    exclude = [name for name in arguments.exclude if name not in saved.summary.excluded]
    unchanged = plan == Plan.of(saved) and not exclude
    require(
        unchanged or arguments.rerun,
        "Another --seed or --exclude changes the results. Add --rerun, or leave it out.",
    )
    copy = arguments.out / "analysis.bcsl"
    require(
        not (arguments.rerun and copy.exists() and copy.samefile(arguments.saved)),
        f"The rerun would overwrite the input {arguments.saved}. Choose another --out folder.",
    )
    data, arguments.source = arguments.data, Path(saved.source).is_file() and saved.source
    if exclude:  # the file is read again even if the rows were saved, so it must be checked
        data = data or saved.source
        require(data, "--exclude needs the data file. Give it with --data.")
    if arguments.rerun or arguments.keep_rows or data:
        analysis = with_rows(saved, data)
    if not arguments.rerun:
        seconds = sum(getattr(result, "seconds", 0.0) for result in saved.results.values())
        return _everything(analysis, arguments, progress, {"seconds": seconds}, rows)
    if exclude:  # prepared again, since rows that only these columns lacked come back
        analysis = start_analysis(
            data, saved.recipe, exclude, saved.knowledge, saved.truth, saved.binary
        )
    with Stopwatch() as watch:
        analysis = run_plan(analysis.without_results(), plan, progress)
    output = _everything(analysis, arguments, progress, watch.times, rows)
    if unchanged:
        changed = changed_results(saved, analysis)
        output.summary["reproduced"] = not changed
        if changed:
            output.summary["warnings"].append(
                f"These results differ from the saved ones: {', '.join(changed)}. The file may "
                "come from another version, or from a run that was stopped early or continued."
            )
        else:
            output.lines.append("The rerun gave the same results as the saved analysis.")
    return output


def _simulate(arguments: argparse.Namespace, progress: Progress) -> Output:
    seed = DEFAULT_SEED if arguments.seed is None else arguments.seed
    settings = {"rows": arguments.rows, "noise": arguments.noise, "seed": seed}
    progress.stage("Drawing rows")
    with Stopwatch() as watch:
        data, truth = api.simulate(arguments.network, exclude=arguments.exclude, **settings)
    excluded = dict.fromkeys(arguments.exclude, "hidden with --exclude")
    analysis = Analysis(arguments.network)
    summary: dict[str, Any] = summarise(analysis, watch.times) | {
        "rows_used": len(data),
        "variables": list(data.columns),
        "excluded": excluded,
        "settings": {"network": arguments.network, **settings},
    }
    if excluded:
        summary["warnings"].append(
            "truth.csv has only the arrows among the remaining variables. A hidden variable can "
            "link others that it does not join."
        )
    arrows = truth.to_frame()[["from", "to"]]
    files = {"data.csv": csv_bytes(data), "truth.csv": csv_bytes(arrows)}
    line = f"{len(data):,} rows of {data.shape[1]} variables, with {len(arrows)} true arrows."
    return Output(files, summary, [line])


def _everything(
    analysis: Analysis,
    arguments: argparse.Namespace,
    progress: Progress,
    times: dict[str, float],
    rows: bool,
) -> Output:
    from bcsl_core.report.exports import analysis_files  # loads plotly

    files = analysis_files(analysis, rows=rows, everything=arguments.export, progress=progress)
    told = "holds the prepared rows" if rows else "holds no rows (--keep-rows adds them)"
    lines = [*_told(analysis), f"Read report.html first. analysis.bcsl {told}."]
    return Output(files, summarise(analysis, times) | {"saved_with_rows": rows}, lines)


def _told(analysis: Analysis) -> list[str]:
    """The findings, and the options that answer the warnings."""
    lines = list(findings(analysis).values())
    if (posterior := analysis.posterior) and not posterior.converged:
        lines.append(f"To sample for longer, use --effort {4 * posterior.settings.effort:g}.")
    if analysis.comparison and analysis.comparison.recoded:
        lines.append("To give all methods the same two-level coding, use --binary.")
    return lines


def _recipe(arguments: argparse.Namespace) -> Recipe:
    def typed(*names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(arguments, name)) is not None}

    recipe = read_recipe(arguments.recipe) if arguments.recipe else DEFAULT_RECIPE
    read = replace(recipe.read, **typed("sheet", "separator", "decimal", "encoding", "header_row"))
    return replace(recipe, read=read, **typed("missing", "count_column"))


def _spare_inputs(arguments: argparse.Namespace, files: dict[str, bytes]) -> None:
    for kind in ("data", "source", "recipe", "knowledge", "truth"):
        source = getattr(arguments, kind, None)
        for name, content in files.items():
            target = arguments.out / name
            overwrites = source and target.exists() and target.samefile(source)
            require(
                not overwrites or target.read_bytes() == content,
                f"Writing {name} would overwrite the input {source}. Choose another --out folder.",
            )
