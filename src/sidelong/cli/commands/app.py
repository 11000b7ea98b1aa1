"""sidelong app"""

from typing import Annotated
lazy import webbrowser
lazy from threading import Thread

import typer

from sidelong.cli.terminal import say
lazy from sidelong.app.server import serve


def command(
    port: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=65_535, show_default=False, help="By default, any free one."
        ),
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Do the whole job on a page in your own browser. Nothing leaves this computer."""

    def announce(address: str) -> None:
        say(f"Sidelong is at {address}")
        say("Keep this window open. Ctrl+C stops Sidelong and deletes its copies of your files.")
        if not no_browser:
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(port, announce)
    say("Sidelong has stopped, and its copies of your files are deleted.")
