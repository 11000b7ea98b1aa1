"""Gathering every sign that the inputs allow, for the review list."""

from collections import defaultdict
from collections.abc import Iterable
from math import log
from typing import NamedTuple

import numpy as np
import polars as pl

from sidelong.compute.pairs import Rows
from sidelong.data.errors import SidelongError
from sidelong.data.notes import Note
from sidelong.decide.plan import Plan
from sidelong.decide.verdicts import Verdicts
from sidelong.evidence.context import Context, Paper
from sidelong.evidence.kinds import Evidence, PersonEvidence
from sidelong.evidence.signs.answers import in_answers, rough_model
from sidelong.evidence.signs.blocks import shared_blocks
from sidelong.evidence.signs.common import Sign
from sidelong.evidence.signs.company import in_company
from sidelong.evidence.signs.erasing import in_erasures
from sidelong.evidence.signs.pace import in_times
from sidelong.evidence.times import notes_on_times
lazy from sidelong.evidence.signs.suspect import on_suspect_items

_SIGNS = pl.Schema(
    {"person": pl.Int64, "reason": pl.String, "exam": pl.String}
    | dict.fromkeys(("log_rare", "value", "usual"), pl.Float64)
)
_NOTABLE_BLOCK = 0.02  # how often an honest exam may have one pointed out


class Gathered(NamedTuple):
    """`signs` has a row for each sign of each person, who is a place in the course's ids."""

    signs: pl.DataFrame
    tables: dict[str, pl.DataFrame]
    notes: list[Note]


def gather(
    plan: Plan, context: Context, evidence: list[Evidence], verdicts: Verdicts, commonest: float
) -> Gathered:
    """The signs that at most the `commonest` share of honest people show."""
    found = _Gathering(plan, verdicts, commonest)
    found.near_misses(evidence, verdicts)
    found.notes += notes_on_times(plan.papers, evidence)
    for number in range(len(plan.course.exams)):
        found.of_exam(number, context)
    signs, tables = in_company(plan.course, plan.comparisons)
    found.add(signs, np.arange(len(plan.course.ids)))
    tables |= {name: pl.concat(parts) for name, parts in found.tables.items()}
    return Gathered(pl.concat(found.signs).fill_nan(None), tables, found.notes)


class _Gathering:
    def __init__(self, plan: Plan, verdicts: Verdicts, commonest: float) -> None:
        pairs = verdicts.pairs.filter("flagged")
        self._flagged = np.concatenate([pairs["a"], pairs["b"], verdicts.people["person"]])
        self._plan, self._level = plan, log(commonest)
        self._exams_sat = np.bincount(np.concatenate(plan.course.people))
        self.signs = [pl.DataFrame(schema=_SIGNS)]
        self.tables = defaultdict[str, list[pl.DataFrame]](list)
        self.notes: list[Note] = []

    def add(self, signs: Iterable[Sign], people: Rows, exam: str | None = None) -> None:
        """A sign in one of several exams is as many times more common."""
        for reason, rows, log_rare, *values in signs:
            log_rare = log_rare + (np.log(self._exams_sat[people[rows]]) if exam else 0)
            if (kept := np.broadcast_to(log_rare <= self._level, len(rows))).any():
                numbers = (np.broadcast_to(x, len(rows))[kept] for x in (log_rare, *values))
                columns = (people[rows[kept]], reason, exam, *numbers)
                self.signs.append(
                    pl.DataFrame(dict(zip(_SIGNS, columns, strict=True))).cast(_SIGNS)
                )

    def near_misses(self, evidence: list[Evidence], verdicts: Verdicts) -> None:
        """Chance gives as many pairs as a pair's least alpha, and each has two people."""
        everybody, pairs = np.arange(len(self._exams_sat)), verdicts.pairs
        log_rare = pairs["log_least"].to_numpy() + log(2 / len(everybody))
        self.add((Sign("near_pair", pairs[end].to_numpy(), log_rare) for end in "ab"), everybody)
        for each in evidence:
            if isinstance(each, PersonEvidence):
                rows = np.arange(len(each.people))
                self.add([Sign(f"near_{each.name}", rows, each.weigh(rows))], each.people)

    def of_exam(self, number: int, context: Context) -> None:
        papers = [paper for paper in self._plan.papers if paper.number == number]
        keyed = []
        for baseline in context.baselines:
            paper, copies = baseline.paper, np.setdiff1d(baseline.fit.eligible, baseline.ordinary)
            if paper.number == number and paper.exam.keys is not None and paper.exam.keys.any():
                # Beside a large ring, it is the honest who would look odd.
                rows = np.delete(np.arange(len(paper.rows)), copies)
                rest = paper.exam.take_people(rows) if len(copies) else paper.exam
                keyed.append((paper, rough_model(rest)))
                self.add(in_answers(rest, keyed[-1][1]), paper.people[rows], paper.exam_name)
        for paper in papers:
            self._blocks(paper)
            if paper.exam.times is not None:
                self.add(in_times(paper.exam), paper.people, paper.exam_name)
            if number in context.extras.suspect_items:
                self._suspect_items(paper, context)
        if papers and papers[0].exam.first_answers is not None:
            if not keyed:
                self.notes.append(papers[0].note(Note("review.erasures_need_key")))
                return
            signs, tables = in_erasures(keyed, self._plan.labels[number])
            self.add(signs, self._plan.course.people[number], papers[0].exam_name)
            for name, table in tables.items():
                self._keep(name, table, papers[0])

    def _suspect_items(self, paper: Paper, context: Context) -> None:
        suspect = context.extras.suspect_items[paper.number]
        try:
            signs, table = on_suspect_items(
                paper.exam, suspect, context.engine.for_samples.scheduler
            )
        except SidelongError as refusal:
            self.notes.append(paper.note(Note("review.no_gain", note=refusal.note)))
            return
        self.add(signs, paper.people, paper.exam_name)
        self._keep("gain", table, paper)

    def _blocks(self, paper: Paper) -> None:
        exam, rooms = paper.exam, paper.comparisons.groups
        searched = 1 if rooms is None else max(len(np.unique(rooms)), 1)
        for block in shared_blocks(exam, rooms):
            if block.log_common + log(searched * len(self._plan.papers)) > log(_NOTABLE_BLOCK):
                continue
            if np.isin(paper.people[block.holders], self._flagged).mean() > 0.5:
                continue  # it is part of what they were flagged for
            items, labels = exam.items[block.first : block.stop], self._plan.labels[paper.number]
            room = None if labels is None else labels[int(paper.rows[block.holders[0]])]
            sign = Sign("block", block.holders, np.array(block.log_common), len(items))
            self.add([sign._replace(usual=len(block.holders))], paper.people, paper.exam_name)
            ids = exam.ids[block.holders].sort()
            ends = {"first": items[0], "last": items[-1], "among": block.people}
            note = Note("review.block", people=ids, items=items, **ends)
            if room is not None:
                note = Note("review.in_room", people=ids, items=items, note=note, room=room)
            self.notes.append(paper.note(note))
            options = exam.options[block.first : block.stop]
            answers = [
                labels[answer] for labels, answer in zip(options, block.answers, strict=True)
            ]
            table = pl.select(
                version=pl.lit(paper.version, pl.String),
                centre=pl.lit(room, pl.String),
                item=pl.Series(items),
                answer=pl.Series(answers),
                holders=len(ids),
                people=block.people,
                how_common=np.exp(block.log_common),
            )
            self._keep("blocks", table, paper)

    def _keep(self, name: str, table: pl.DataFrame, paper: Paper) -> None:
        self.tables[name].append(table.with_columns(exam=pl.lit(paper.exam_name, pl.String)))
