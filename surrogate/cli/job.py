"""Running a command on all ranks, so that any error ends each of them with one message."""

from __future__ import annotations

import gc
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from adapters import Ranks
    from surrogate.cli.console import Console

STARTED = time.monotonic()


@contextmanager
def job(as_json: bool = False, networks: bool = True) -> Iterator[tuple[Ranks, Console]]:
    """Collective: the block in which a command runs. It gives the ranks, and a way to print.

    An error on any rank is printed once, and ends all ranks with status 1. Without `networks`,
    torch is not loaded.
    """
    # Imports make a million lasting objects, which the collector would search again and again.
    gc.disable()
    from adapters import InputError, Ranks, world
    from surrogate.cli.console import Console

    if networks:
        # Torch comes first: from deep inside other imports, it can take a tenth of a second longer,
        # as Python then maps and unmaps a block of its frame stack thousands of times.
        import torch  # noqa: F401

        import surrogate.api.loading  # noqa: F401
    gc.freeze()
    gc.enable()

    # A scheduler's SIGTERM then unwinds like an error, so that drafts and copies are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    ranks = Ranks()
    try:
        ranks = world()
        with closing(Console(ranks.is_root, as_json)) as out, ranks.together():
            if networks and ranks.size > 1:
                from surrogate.models.devices import claim_device

                # Now, while all are together: ranks that take whole cases work alone later.
                claim_device(ranks)
            yield ranks, out
    except Exception as error:
        if isinstance(error, InputError):
            message = str(error)
        elif isinstance(error, OSError) and error.strerror:
            message = f"{error.filename or 'writing'}: {error.strerror}"
        else:
            message = "".join(traceback.format_exception(error)).rstrip()
        if ranks.is_root:
            # Even from a silenced rank: under a wrong launcher, any may be the first to end.
            print(f"foam-surrogate: error: {message}", file=sys.__stderr__, flush=True)
        # Some launchers kill the other ranks as soon as one exits, so wait for the message.
        ranks.barrier()
        raise typer.Exit(1) from None
