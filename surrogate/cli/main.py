"""The command line. Commands import what they need when they run, so that --help is quick."""

import os
import sys

import typer

from surrogate.cli import cases, demo, driving, evaluating, models, predicting, starting

app = typer.Typer(
    help="Neural surrogates for OpenFOAM and VTK cases. Every command also runs under mpirun.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(cases.info)
app.command()(cases.convert)
app.command()(cases.forces)
app.command()(models.train)
app.command()(predicting.predict)
app.command()(evaluating.evaluate)
app.command()(starting.warm_start)
app.command()(driving.sweep)
app.command()(driving.accelerate)
app.command("import")(models.import_weights)


def main() -> None:
    rank = next((os.environ[name] for name in ("PMI_RANK", "PMIX_RANK") if name in os.environ), "0")
    if rank != "0":
        from adapters.launcher import is_called_by_solver

        # Each rank of a parallel solver may make the same call, and the first does all of it.
        if is_called_by_solver():
            return
        # Help and usage errors come before MPI starts, and one copy is enough.
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    app(prog_name="foam-surrogate")
