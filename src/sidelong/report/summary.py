"""summary.json: what was run on what, and what was assumed or left out."""

from dataclasses import asdict
from typing import Any

from sidelong.decide.findings import Findings
from sidelong.report.provenance import Provenance


def summary_of(found: Findings, run: Provenance) -> dict[str, Any]:
    exam = found.exam
    return {
        "settings": asdict(found.settings),
        "read_with": dict(exam.read_with),
        "command": run.command,
        "layout": exam.layout,
        "people": len(found.course.ids),
        "items": sum(each.n_items for each in found.course.exams),
        "exams": [
            {"name": each.name, "people": each.n_people, "items": each.n_items}
            for each in found.course.exams
        ],
        "versions": exam.version_names,
        "has_key": exam.keys is not None,
        "pairs_compared": found.pairs_compared,
        "pairs_flagged": found.pairs["flagged"].sum(),
        "people_flagged": found.people["flagged"].sum(),
        "groups_flagged": found.groups["group"].n_unique(),
        "blind": found.blind,
        "inflation": found.inflation,
        "alpha_shares": found.alpha_shares,
        "evidence_shares": found.evidence_shares,
        "closeness": found.closeness and asdict(found.closeness),
        "sensitivity": found.sensitivity.to_dicts(),
        "strengths": found.strengths.to_dicts(),
    }
