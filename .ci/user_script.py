"""A user's script, which must pass strict mypy against the installed wheel, and run."""

from pathlib import Path
from typing import assert_type

import polars as pl

import sidelong


def analyse(folder: Path) -> None:
    made = sidelong.simulate(people=60, items=40, copiers=0.05, copied=0.9, seed=1)
    assert_type(made, sidelong.Simulation).save(folder)
    exam = assert_type(sidelong.read(folder / "responses.csv", folder / "key.csv"), sidelong.Exam)
    model = assert_type(sidelong.fit(exam, "2pl"), sidelong.Model)

    screening = assert_type(sidelong.screen(exam, alpha=0.05), sidelong.Screening)
    assert_type(screening.pairs, pl.DataFrame)
    assert_type(screening.anonymized(), sidelong.Screening)
    assert_type(sidelong.people(exam, model=model), pl.DataFrame)
    assert_type(sidelong.gain(exam, "q1:q10", alpha=0.05), pl.DataFrame)
    assert_type(sidelong.kappa_test("ABCD", "ABCA").p, float)
    results: list[sidelong.Result] = [
        screening,
        assert_type(sidelong.compare(exam, "p01", "p02"), sidelong.Comparison),
        assert_type(sidelong.analyse_gain(exam, ["q1", "q2"]), sidelong.Gain),
        assert_type(sidelong.person_fit(exam), sidelong.PersonFit),
        assert_type(sidelong.groups(exam, "clusters"), sidelong.Groups),
        assert_type(sidelong.cut_point([0.1, 0.7], [0, 1]), sidelong.Cut),
    ]
    for number, result in enumerate(results):
        assert_type(result.tables, dict[str, pl.DataFrame])
        assert_type(result.figures(), dict[str, sidelong.Figure])
        assert_type(result.save(folder / str(number), anonymize=True), Path)


def mistakes(exam: sidelong.Exam) -> None:
    """Each line must be refused: strict mypy fails on an `ignore` that silences nothing."""
    sidelong.screen(exam, alpha="0.05")  # type: ignore[arg-type]
    sidelong.gain(exam, "q1:q10", alfa=0.05)  # type: ignore[call-arg]
    sidelong.people("responses.csv")  # type: ignore[arg-type]
    sidelong.scren(exam)  # type: ignore[attr-defined]


if __name__ == "__main__":
    analyse(Path("script-results"))
