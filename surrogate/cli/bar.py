"""The progress bar. This is the one module that imports rich, and only a terminal needs it."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column


def new_bar(task: str) -> Progress:
    """One line on standard error, with the task, its bar, the time so far and a field `text`.

    While it is shown, whatever else is written to sys.stderr appears above it.
    """
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=16),
        TimeElapsedColumn(),
        TextColumn("{task.fields[text]}", markup=False, table_column=Column(no_wrap=True, ratio=1)),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        redirect_stdout=False,
        refresh_per_second=4,
        transient=True,
        expand=True,
    )
    bar.add_task(task, total=1)
    return bar
