from pathlib import Path
from typing import Annotated, Any

import typer

from sidelong.cli.reading import reads_base_exam
from sidelong.cli.terminal import say, show_notes
from sidelong.wording import word
lazy from sidelong.simulation import simulate


def _band(role: str) -> Any:
    return typer.Option(metavar="LOW HIGH", help=f"Draw the {role} from these abilities.")


@reads_base_exam
def command(
    base: Any,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For responses.csv, key.csv and truth.csv.")
    ] = Path("simulated"),
    people: Annotated[int | None, typer.Option(help="200, or as many as the base has.")] = None,
    items: Annotated[int | None, typer.Option(help="The number of items (40).")] = None,
    options: Annotated[int | None, typer.Option(help="Options an item (4).")] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="KIND|FILE",
            help="nominal (the default), rasch, 2pl, 3pl, or a model file. With --base, new "
            "people are drawn from it in place of the real ones.",
        ),
    ] = None,
    copiers: Annotated[float, typer.Option(help="The share of people who copy.")] = 0.0,
    copied: Annotated[float, typer.Option(help="The share of items that each copies.")] = 0.4,
    pattern: Annotated[str, typer.Option(help="scattered or run.")] = "scattered",
    copier_ability: Annotated[tuple[float, float] | None, _band("copiers")] = None,
    source_ability: Annotated[tuple[float, float] | None, _band("sources")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same exam.")] = 0,
) -> None:
    """Simulate an exam, or plant copying in a real one, with the truth in its own file."""
    made = simulate(
        people=people,
        items=items,
        options=options,
        model=model,
        base=base,
        copiers=copiers,
        copied=copied,
        pattern=pattern,
        copier_ability=copier_ability,
        source_ability=source_ability,
        seed=seed,
    )
    made.save(out)
    origin = f"drawn from the {made.model.name} model" if made.model else "with their real answers"
    say(
        word(
            "simulation.made",
            {"count": made.exam.n_people, "length": made.exam.n_items, "origin": origin},
        )
    )
    if planted := made.truth.height:
        how = "in one run" if pattern == "run" else "scattered"
        say(word("simulation.planted", {"count": planted, "share": copied, "how": how}))
    else:
        say("No copying was planted. For some, add --copiers 0.05.")
    show_notes(made.notes)
    say(f"Saved the answers and the truth in {out}.")
