"""The command line and the Python snippet that repeat an analysis, with the files they read."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from bcsl_core.analysis.analysis import Analysis
from bcsl_core.analysis.options import analyse_arguments
from bcsl_core.analysis.plan import Plan
from bcsl_core.data.knowledge_file import knowledge_text
from bcsl_core.data.recipe_file import recipe_text
from bcsl_core.report.spreadsheets import csv_bytes


def data_file_name(analysis: Analysis) -> str:
    """Without its folder, which may name a person, whichever system wrote the path."""
    return re.split(r"[/\\]", analysis.source)[-1] or "data.csv"


def command_line(analysis: Analysis) -> str:
    name = data_file_name(analysis)
    data = f"./{name}" if name.startswith("-") else name
    return "\n".join(
        " ".join(map(_quoted, ["bcsl", "analyse", data, *_flags(arguments), "--out", folder]))
        for folder, arguments in _calls(analysis)
    )


def python_snippet(analysis: Analysis) -> str:
    lines = ["import bcsl_core"]
    for folder, arguments in _calls(analysis):
        lines += ["", "analysis = bcsl_core.analyse(", f"    {data_file_name(analysis)!r},"]
        lines += [f"    {name}={value!r}," for name, value in arguments.items()]
        lines += [")", f"bcsl_core.export(analysis, {folder!r})"]
    return "\n".join(lines)


def repeat_files(analysis: Analysis) -> dict[str, bytes]:
    """To be put beside the data file."""
    files = {"command.txt": f"{command_line(analysis)}\n".encode()}
    files["repeat.py"] = f"{python_snippet(analysis)}\n".encode()
    if analysis.recipe:
        files["recipe.json"] = recipe_text(analysis.recipe).encode()
    if analysis.knowledge:
        files["knowledge.json"] = knowledge_text(analysis.knowledge).encode()
    if analysis.truth:
        files["truth.csv"] = csv_bytes(analysis.truth.to_frame())
    return files


def _calls(analysis: Analysis) -> Iterator[tuple[str, dict[str, Any]]]:
    inputs = {
        "recipe": analysis.recipe and "recipe.json",
        "knowledge": analysis.knowledge and "knowledge.json",
        "truth": analysis.truth and "truth.csv",
        "binary": analysis.binary,
    }
    given = {name: value for name, value in inputs.items() if value}
    for number, arguments in enumerate(analyse_arguments(Plan.of(analysis)), 1):
        yield "results" if number == 1 else f"results_{number}", given | arguments


def _flags(arguments: dict[str, Any]) -> Iterator[str]:
    for name, value in arguments.items():
        flag = f"--{name.replace('_', '-')}"
        if value is True:
            yield flag
        elif isinstance(value, dict):
            yield from (word for pair in value.items() for word in _valued(flag, "=".join(pair)))
        elif isinstance(value, tuple):
            yield from (flag, *map(str, value))
        else:
            for item in value if isinstance(value, list) else [value]:
                yield from _valued(flag, "none" if item is None else str(item))


def _valued(flag: str, value: str) -> tuple[str, ...]:
    return (f"{flag}={value}",) if value.startswith("-") else (flag, value)


def _quoted(word: str) -> str:
    """Double quotes work in Windows' shells too, but only single ones make every sign inert."""
    quoted = shlex.quote(word)
    return f'"{word}"' if quoted != word and re.fullmatch(r"[\w .,:=+()'/-]+", word) else quoted
