"""Writing results: whole or not at all, and never over a file that Sidelong did not write."""

from sidelong.output.contents import Content, checksum, json_text, spreadsheet_safe
from sidelong.output.folders import (
    MANIFEST,
    check_writable,
    other_files,
    private_folder,
    write_file,
    write_files,
)

__all__ = [
    "MANIFEST",
    "Content",
    "check_writable",
    "checksum",
    "json_text",
    "other_files",
    "private_folder",
    "spreadsheet_safe",
    "write_file",
    "write_files",
]
