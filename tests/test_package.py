import subprocess
import sys

import pytest

import sidelong


@pytest.mark.parametrize("name", sidelong.__all__)
def test_public_names_resolve(name):
    assert getattr(sidelong, name)


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "sidelong", "screen", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "numba", "polars", "matplotlib"}
