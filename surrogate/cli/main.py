"""The table of commands, and the program's entry point."""

import os
import sys

import typer

from surrogate.cli.accelerate import accelerate
from surrogate.cli.convert import convert
from surrogate.cli.demo import demo
from surrogate.cli.evaluate import evaluate
from surrogate.cli.forces import forces
from surrogate.cli.import_ import import_weights
from surrogate.cli.info import info
from surrogate.cli.predict import predict
from surrogate.cli.sweep import sweep
from surrogate.cli.train import train
from surrogate.cli.warm_start import warm_start

app = typer.Typer(
    help="Neural surrogates for OpenFOAM and VTK cases. Every command also runs under mpirun."
    " For a command's options, run: foam-surrogate COMMAND --help",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    # The list of commands shows the first line of each docstring, and cuts it to fit the width.
    context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 80},
)
for run in (demo, info, convert, forces, train, predict, evaluate, warm_start, sweep, accelerate):
    app.command()(run)
app.command("import")(import_weights)


def main() -> None:
    """Run the command that the program's arguments name."""
    if os.environ.get("PMI_RANK", os.environ.get("PMIX_RANK", "0")) != "0":
        from adapters.parallel import is_called_by_solver

        # Each rank of a parallel solver may make the same call, and the first does all of it.
        if is_called_by_solver():
            return
        # Help and usage errors come before MPI starts, and one copy is enough.
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    app(prog_name="foam-surrogate")
