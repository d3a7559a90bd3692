"""The `info` command."""

from surrogate.cli.job import job
from surrogate.cli.options import (
    Decomposed,
    Json,
    OneCase,
    Region,
    Selection,
)
from surrogate.cli.output import table


def info(
    case: OneCase, region: Region = None, decomposed: Decomposed = None, as_json: Json = False
) -> None:
    """Describe a case: its cells, patches, times and fields.

    Example: foam-surrogate info run/step --json
    """
    with job(as_json, networks=False) as (ranks, out):
        (opened,) = Selection([case], region, decomposed).open(ranks)
        found = opened.info()
        low, high = (" ".join(f"{x:.6g}" for x in corner) for corner in found["bounds"])
        rows = [
            ("opened", found["opened"]),
            ("cells", f"{found['cells']:,}"),
            ("volume", f"{found['volume']:.9g}"),
            ("bounds", f"({low}) to ({high})"),
            ("times", " ".join(map(str, found["times"]))),
            ("fields", " ".join(found["fields"])),
        ]
        patches = found["patches"].items()
        rows += [("patch", f"{name}: {p['type']}, {p['faces']:,} faces") for name, p in patches]
        out.result(found, table(rows))
