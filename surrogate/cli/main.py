"""The command line. Commands import what they need when they run, so that --help is quick."""

import os
import sys

import typer

from surrogate.cli import (
    accelerate,
    convert,
    demo,
    evaluate,
    forces,
    import_,
    info,
    predict,
    sweep,
    train,
    warm_start,
)

app = typer.Typer(
    help="Neural surrogates for OpenFOAM and VTK cases. Every command also runs under mpirun.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(info.info)
app.command()(convert.convert)
app.command()(forces.forces)
app.command()(train.train)
app.command()(predict.predict)
app.command()(evaluate.evaluate)
app.command()(warm_start.warm_start)
app.command()(sweep.sweep)
app.command()(accelerate.accelerate)
app.command("import")(import_.import_weights)


def main() -> None:
    rank = next((os.environ[name] for name in ("PMI_RANK", "PMIX_RANK") if name in os.environ), "0")
    if rank != "0":
        from adapters.parallel.launcher import is_called_by_solver

        # Each rank of a parallel solver may make the same call, and the first does all of it.
        if is_called_by_solver():
            return
        # Help and usage errors come before MPI starts, and one copy is enough.
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    app(prog_name="foam-surrogate")
