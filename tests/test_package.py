import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sidelong
from sidelong.statistics.pairs.prepared import prepare


@pytest.mark.parametrize("name", sidelong.__all__)
def test_public_names_resolve(name):
    assert getattr(sidelong, name)


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "sidelong", "screen", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "numba", "polars"}


def test_every_result_class_is_exported():
    public = [getattr(sidelong, name) for name in sidelong.__all__]
    assert set(sidelong.Result.__subclasses__()) <= set(public)


def test_the_api_reference_is_current():
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs/make_api.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "Run docs/make_api.py"


@pytest.mark.parametrize("kind", ["nominal", "rasch", "2pl", "3pl"])
def test_model_files_of_the_first_release_give_its_values(reference, kind):
    exam = sidelong.read(reference / "responses.csv", reference / "key.csv").take_items(range(12))
    model = sidelong.read_model(reference / f"released/{kind}.csv")
    then = pl.read_csv(reference / "released/values.csv").filter(kind=kind).drop("kind")
    gbt = prepare(exam, "gbt", model).on_pairs(range(5), [299] * 5).log_p / np.log(10)
    now = sidelong.people(exam, model=model).join(sidelong.gain(exam, "q1:q4", model=model), "id")
    now = now.sort("id").head(5).with_columns(gbt_log10_p=gbt).select(then.columns)
    assert_frame_equal(now, then, rel_tol=1e-8)


@pytest.mark.parametrize(
    "analyse",
    [
        sidelong.screen,
        sidelong.fit,
        sidelong.people,
        sidelong.groups,
        partial(sidelong.compare, copier_id="p1", source_id="p2"),
        partial(sidelong.gain, suspect_items="q1:q3"),
        partial(sidelong.cut_point_from_exam, suspect_items="q1:q3"),
    ],
)
@pytest.mark.parametrize("threads", [-1, 0, "two"])
def test_every_analysis_refuses_bad_threads(analyse, threads):
    with pytest.raises(sidelong.SidelongError, match="threads"):
        analyse(sidelong.simulate(people=9, items=10).exam, threads=threads)
