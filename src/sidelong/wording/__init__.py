"""The words of every note and error.

The code `area.name` stands for the template `name` in `area.toml`, in which line breaks are
spaces. Fields are those of `str.format`, and also:

    {people}, {items}      any list or tuple: its first few members, and how many more
    {count:sheet/sheets}   a number, or a list's length, with its noun: "1 sheet", "2,000 sheets"
    {count:?is/are}        the word alone
    {text!q}               in quotes, cut if long; each member, for a list
    {use[group]}           a control, as `controls.toml` names it where the message is read
"""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from string import Formatter
from typing import Any, Literal

Surface = Literal["command", "python", "page"]

_LISTED, _LONGEST_QUOTE = 12, 60


def word(code: str, values: Mapping[str, Any], surface: Surface = "command") -> str:
    area, _, name = code.partition(".")
    template = " ".join(catalogue(area)[name].split())
    return _Wording(surface).vformat(template, (), {**values, "use": _Controls(surface)})


@cache
def catalogue(area: str) -> dict[str, Any]:
    return tomllib.loads((files(__name__) / f"{area}.toml").read_text(encoding="utf-8"))


def listing(members: Sequence[str], most: int = _LISTED) -> str:
    """
    >>> listing(["a", "b", "c"]), listing(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    shown = list(members[:most])
    if len(members) > most:
        shown.append(f"{len(members) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


class _Controls:
    """A control is an option on the command line and a keyword in Python, unless it is listed."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface

    def __getitem__(self, name: str) -> str:
        usual = {
            "command": "--" + name.replace("_", "-"),
            "python": f"{name}=",
            "page": f'the "{name.replace("_", " ").capitalize()}" setting',
        }
        return str(catalogue("controls")[self._surface].get(name, usual[self._surface]))


class _Wording(Formatter):
    def __init__(self, surface: Surface) -> None:
        self._surface = surface

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion != "q":
            return super().convert_field(value, conversion)
        if isinstance(value, list | tuple):
            return [*(self.convert_field(each, "q") for each in value[:_LISTED]), *value[_LISTED:]]
        text = str(value)
        return f"'{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + '...'}'"

    def format_field(self, value: Any, format_spec: str) -> str:
        if "/" in format_spec:
            count = len(value) if isinstance(value, list | tuple) else value
            noun = format_spec.removeprefix("?").split("/")[int(count != 1)]
            return noun if format_spec.startswith("?") else f"{count:,} {noun}"
        if isinstance(value, list | tuple):
            shown = [self.format_field(each, format_spec) for each in value[:_LISTED]]
            return listing([*shown, *value[_LISTED:]])
        if hasattr(value, "worded"):  # a note within a note
            return str(value.worded(self._surface))
        return str(value) if isinstance(value, PurePath) else format(value, format_spec)
