"""A dropped file: what it is called, what it is, and for which exam."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from sidelong.data.notes import Note

ANSWERS, UNUSED, EVERY_EXAM = "answers", "unused", "all"
# Each role but the first and the last is the option that takes such a file.
ROLES = {
    ANSWERS: "Answers",
    "key": "Key",
    "version_map": "Version map",
    "seats": "Seating chart",
    "teams": "Teams",
    "roster": "Roster",
    "times": "Times",
    "first_answers": "First answers",
    "posted": "Posted sheet",
    "suspect_items": "Suspect items",
    UNUSED: "Not used",
}
FOR_EVERY_EXAM = ("key", "version_map", "seats", "teams", "roster")

_LONGEST_STEM = 160  # bytes
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\w|lpt\w) *(\.|$)")


@dataclass(eq=False)
class Upload:
    """`exam` is the target that the user chose; `options` are their corrections."""

    number: int
    file: Path
    sha256: str
    role: str = ANSWERS
    exam: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    remark: Note | None = None
    demo: bool = False


def plain_name(sent: str, taken: Collection[str]) -> Path:
    r"""A new name of letters, digits and harmless marks, by which the user still knows the file.

    The name that the browser sent is never opened, nor joined to a folder.

    >>> [plain_name(sent, ["a.csv"]).name for sent in ("../../A.csv", r"C:\Über 1.csv", "..")]
    ['A (2).csv', 'Über 1.csv', 'file']
    """
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", sent))[-1]
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in " .-()+" else "_" for c in last)
    parts = re.fullmatch(r"(.*?)(\.[A-Za-z0-9]{1,8})?", "".join(kept))
    assert parts
    stem = parts[1].encode()[:_LONGEST_STEM].decode(errors="ignore").strip(" .-") or "file"
    stem = "_" * bool(_WINDOWS_DEVICE.match(stem)) + stem
    names = (f"{stem}{f' ({n})' * (n > 1)}{parts[2] or ''}" for n in count(1))
    folded = {name.casefold() for name in taken}
    return Path(next(name for name in names if name.casefold() not in folded))
