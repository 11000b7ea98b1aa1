import polars as pl

import sidelong


def test_the_command_counts_on_a_folder_of_exams(run, tmp_path):
    sidelong.simulate(people=150, items=60, seed=1).save(tmp_path / "exams" / "mine")
    tables = "--table", "catch", "--table", "false_flags"
    code, printed = run("validate", "--exams", "exams", "--effort", 0.01, "--out", "out", *tables)
    assert code == 0, printed
    catch = pl.read_csv(tmp_path / "out" / "catch.csv")
    assert catch["exam"].unique().sort().to_list() == ["mine", "simulated"]
    assert catch["pairs"].sum() > catch["default"].sum() > catch["gbt"].sum() > 0
    honest = pl.read_csv(tmp_path / "out" / "false_flags.csv")
    assert honest["default"].sum() < honest["kappa"].sum()


def test_a_plan_chooses_items_and_people(tmp_path):
    simulated = sidelong.simulate(people=50, items=30, seed=1)
    simulated.save(tmp_path / "mine")
    first, plan = simulated.exam.ids[0], tmp_path / "plan.toml"
    plan.write_text(f'[[exam]]\nfolder = "mine"\nitems = "q1:q20"\nleave_out = ["{first}"]')
    table = sidelong.validate(tmp_path, plan=plan, tables=["whole_exams"])["whole_exams"]
    assert table.filter(exam="mine").select("people", "items").row(0) == (49, 20)


def test_bad_requests_are_refused(run):
    assert "no table" in run("validate", "--table", "speed")[1]
    assert "holds no exams" in run("validate", "--exams", ".")[1]
