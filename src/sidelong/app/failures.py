"""What the page says when work fails."""

import logging

from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note


def note_on(error: Exception) -> Note:
    """Even a fault of Sidelong's own becomes a message, so that the rest of the work stays."""
    if isinstance(error, SidelongError):
        return error.note
    if isinstance(error, MemoryError):
        return Note("app.out_of_memory")
    if isinstance(error, OSError) and error.strerror:
        return Note("app.cannot_store", reason=error.strerror)
    logging.getLogger("sidelong").error("Please report this fault.", exc_info=error)
    return Note("app.fault", kind=type(error).__name__)
