"""Pictures of who is linked to whom: a ring, and a room."""

import math

import polars as pl

from sidelong.report import words
from sidelong.report.svg import FLAG, INK, RULE, Canvas, Figure, Point

MOST_MEMBERS = 24
_MOST_LABEL = 20
_MOST_LINES = 300
_DESK, _PITCH, _MARGIN = (30, 24), (42, 36), (52, 30)
_NARROW_DESK, _NARROW_PITCH, _MOST_WIDE_DESKS = (19, 20), (23, 28), 20


def ring_diagram(members: pl.DataFrame, links: pl.DataFrame, alpha: float) -> Figure:
    """A group's strongest members on a circle, with a line for each flagged pair among them.

    Nobody is put in the middle: the lines do not show who took answers from whom.
    """
    ids = members["id"].head(MOST_MEMBERS).to_list()
    named = members["id", "name"].head(MOST_MEMBERS).rows()
    called = {id_: name or id_.partition("@")[0] or id_ for id_, name in named}
    radius = min(40 + 7 * len(ids), 170)
    canvas = Canvas(2 * radius + 330, 2 * radius + 64)
    turn = 2 * math.pi / len(ids)
    toward = {
        person: (math.sin(turn * (n + 0.5)), -math.cos(turn * (n + 0.5)))
        for n, person in enumerate(ids)
    }

    def place(person: str, distance: float = radius) -> Point:
        x, y = toward[person]
        return canvas.width / 2 + distance * x, canvas.height / 2 + distance * y

    drawn = links.filter(pl.col("id_a").is_in(ids), pl.col("id_b").is_in(ids))
    as_group = pl.col("p_adjusted") > alpha
    for chosen, dashes in ((as_group, "5 4"), (~as_group, "none")):
        lines = [map(place, pair) for pair in drawn.filter(chosen).select("id_a", "id_b").rows()]
        width = 2 if drawn.height < 25 else 0.8
        canvas.lines(lines, FLAG, stroke_width=width, stroke_dasharray=dashes, opacity=0.7)
    for person in ids:
        x, y = place(person)
        canvas.add("circle", hint=person, cx=x, cy=y, r=6, fill=INK, stroke="#fff", stroke_width=2)
        across, down = toward[person]
        x, y = place(person, radius + 12 + 12 * down**8)
        anchor = "middle" if abs(across) < 0.01 else "start" if across > 0 else "end"
        canvas.label(x, y, words.clipped(called[person], _MOST_LABEL), anchor, fill=INK)
    return canvas.figure(words.group_title(members["kind"][0], members.height))


def room_diagram(name: str, seats: pl.DataFrame, links: pl.DataFrame) -> Figure:
    """A room from `id`, `row`, `seat` and `group`. A flagged seat shows its group's number."""
    is_wide = seats["seat"].n_unique() > _MOST_WIDE_DESKS
    (wide, high), pitch = (_NARROW_DESK, _NARROW_PITCH) if is_wide else (_DESK, _PITCH)
    columns, rows = (
        {number: start + step * n for n, number in enumerate(seats[axis].unique().sort())}
        for axis, start, step in zip(("seat", "row"), _MARGIN, pitch, strict=True)
    )
    canvas = Canvas(_MARGIN[0] + pitch[0] * len(columns), _MARGIN[1] + pitch[1] * len(rows))
    for number, x in columns.items():
        canvas.label(x + wide / 2, 12, str(number), font_size=12)
    for number, y in rows.items():
        canvas.label(_MARGIN[0] - 8, y + high / 2, f"row {number}", "end", font_size=12)
    canvas.label(_MARGIN[0] - 8, 12, "seat", "end", font_size=12)
    desks = seats.select("seat", "row").rows()
    canvas.boxes(((columns[seat], rows[row], wide, high) for seat, row in desks), RULE)
    flagged = seats.drop_nulls("group").select("id", "seat", "row", "group").rows()
    centre = {
        id_: (columns[seat] + wide / 2, rows[row] + high / 2) for id_, seat, row, _ in flagged
    }
    inside = links.filter(pl.col("id_a").is_in(list(centre)), pl.col("id_b").is_in(list(centre)))
    lines = [
        (centre[a], centre[b]) for a, b in inside.select("id_a", "id_b").head(_MOST_LINES).rows()
    ]
    canvas.lines(lines, FLAG, stroke_width=2 if len(lines) < 30 else 0.7)
    canvas.boxes(((x - wide / 2, y - high / 2, wide, high) for x, y in centre.values()), FLAG)
    for id_, _, _, group in flagged:
        size = 13 if len(str(group)) < wide / 8 else 10
        canvas.label(*centre[id_], str(group), hint=id_, fill="#fff", font_size=size)
    return canvas.figure(f"Room: {name}" if name else "Seating plan")
