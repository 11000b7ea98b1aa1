"""The shape that every result shares: tables, notes, figures, anonymising and saving."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import polars as pl

from sidelong.api.saving import private_files
from sidelong.data.course import Course
from sidelong.data.exam import Source
from sidelong.output import Content, json_text, write_files
from sidelong.report.anonymity import Aliases
from sidelong.report.provenance import inputs_of
from sidelong.report.svg import Figure
from sidelong.version import __version__

# Keys may be added within a format version. None is removed, renamed or given another meaning.
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What every analysis returns.

    Attributes
    ----------
    tables : the tables by name. Each is saved as NAME.csv.
    notes : what was assumed or left out.
    sources : the input files, with their checksums.
    aliases : of an anonymised result, the codes; `aliases.mapping` is their table.
    """

    aliases: Aliases | None = field(default=None, kw_only=True)

    _summary_file: ClassVar[str | None] = None
    if TYPE_CHECKING:  # fields or properties of each result

        @property
        def notes(self) -> tuple[str, ...]: ...

        @property
        def sources(self) -> tuple[Source, ...]: ...

        @property
        def _kind(self) -> str:
            """A save replaces the folder's earlier result of the same kind."""

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {}

    def figures(self) -> dict[str, Figure]:
        """The figures by name. Each shows in a notebook and has `.save("name.svg")`."""
        return {}

    def summary(self) -> dict[str, Any]:
        """The settings, inputs, counts and notes, as they are saved in JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "sidelong_version": __version__,
            **self._facts(),
            "anonymized": self.aliases is not None,
            "inputs": inputs_of(self.sources),
            "notes": self.notes,
        }

    def anonymized(self) -> Self:
        """The same result with codes for people, and without anything that anybody typed."""
        if self.aliases is not None or self._course() is None:
            return self
        return self._anonymous

    @cached_property
    def _anonymous(self) -> Self:
        course = self._course()
        assert course is not None
        aliases = Aliases(course, self.sources)
        hidden = self._hidden(aliases)
        for name in (each.name for each in fields(self) if each.init and each.name not in hidden):
            hidden[name] = (aliases.notes if name == "notes" else aliases.hide)(getattr(self, name))
        return replace(self, **hidden | {"aliases": aliases})

    def save(self, folder: Path | str, *, anonymize: bool = False) -> Path:
        """Write all the files, or none. An anonymised result's codes go to FOLDER-private."""
        result = self.anonymized() if anonymize else self
        return result._write(folder, result._files())

    def _write(self, folder: Path | str, files: dict[str, Content]) -> Path:
        aliases = self.aliases
        inputs = [each.path for each in (aliases.real_sources if aliases else self.sources)]
        private = private_files(aliases, self._kind) if aliases else None
        return write_files(folder, files, kind=self._kind, inputs=inputs, private=private)

    def _course(self) -> Course | None:
        """The exams whose people the result names. None if it can name nobody."""
        raise NotImplementedError

    def _hidden(self, aliases: Aliases) -> dict[str, Any]:
        """The fields that need other treatment than `aliases.hide` gives them."""
        return {}

    def _facts(self) -> dict[str, Any]:
        """The result's own keys of the summary."""
        return {}

    def _files(self) -> dict[str, Content]:
        files: dict[str, Content] = {f"{name}.csv": table for name, table in self.tables.items()}
        if self._summary_file:
            files[self._summary_file] = json_text(self.summary())
        return files
