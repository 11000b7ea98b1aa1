"""sidelong check"""

from sidelong.cli.reading import Reader, reads_exams
from sidelong.cli.terminal import say, show_notes, show_table
lazy from sidelong.readers import check_exams, description


@reads_exams
def command(reader: Reader) -> None:
    """Show how a file is read (layout, people, items, options, key), without screening it."""
    readings = check_exams(reader.path, **reader.options)
    for reading in readings:
        if len(readings) > 1:
            say(f"Exam: {reading.exam.name}")
        for line in description.overview(reading.exam, reading.layout):
            say(line)
        say()
        show_table(description.ITEM_HEADER, description.item_rows(reading.exam))
        if reading.notes:
            say()
        show_notes(reading.notes)
