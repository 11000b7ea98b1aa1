"""Write docs/api.md from the signatures and docstrings of the public names."""

import inspect
from annotationlib import Format, get_annotations
from pathlib import Path
from typing import Any

import sidelong

PAGE = Path(__file__).with_name("api.md")
HEAD = """# API reference

`help(sidelong.NAME)` explains every parameter, and editors show their types. Bad input raises
`SidelongError`. A `Result` has `tables`, `notes`, `sources`, `figures()`, `summary()`,
`anonymized()` and `save(folder, anonymize=)`. This page is written from the docstrings
by `python docs/make_api.py`.
"""


def page() -> str:
    public = {name: getattr(sidelong, name) for name in sorted(sidelong.__all__, key=str.lower)}
    lines = [HEAD, "| Function | Returns | Purpose |", "|---|---|---|"]
    for name, each in public.items():
        if inspect.isfunction(each):
            returns = get_annotations(each, format=Format.STRING)["return"].replace("|", "or")
            lines.append(f"| `{name}({_parameters(each)})` | `{returns}` | {_purpose(each)} |")
    lines += ["", "| Class | Purpose |", "|---|---|"]
    for name, each in public.items():
        if inspect.isclass(each):
            lines.append(f"| `{name}`{_kinship(each)} | {_purpose(each)} |")
    return "\n".join(lines) + "\n"


def _purpose(thing: Any) -> str:
    return " ".join(inspect.cleandoc(thing.__doc__).split("\n\n")[0].split())


def _parameters(function: Any) -> str:
    """An optional parameter ends in =."""
    return ", ".join(
        "…" if each.kind is each.VAR_KEYWORD else name + "=" * (each.default is not each.empty)
        for name, each in inspect.signature(function).parameters.items()
    )


def _kinship(kind: type) -> str:
    return " (a `Result`)" * (sidelong.Result in kind.__bases__)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
