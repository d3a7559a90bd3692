"""The `info` command."""

from surrogate.cli import options
from surrogate.cli.job import job
from surrogate.cli.output import numbers, table
from surrogate.models.wording import counted


def info(
    case: options.Case,
    region: options.Region = None,
    decomposed: options.Decomposed = None,
    as_json: options.Json = False,
) -> None:
    """Describe a case: its cells, patches, times and fields.

    \b
    Example: foam-surrogate info run/step --json
    """
    with job(as_json, networks=False) as (ranks, out):
        from adapters import open_case

        facts = open_case(case, ranks, region=region, decomposed=decomposed).info()
        rows = [
            ("opened", facts["opened"]),
            ("cells", f"{facts['cells']:,}"),
            ("volume", f"{facts['volume']:.9g}"),
            ("bounds", " to ".join(map(numbers, facts["bounds"]))),
            ("times", " ".join(map(str, facts["times"]))),
            ("fields", " ".join(facts["fields"])),
        ]
        for name, patch in facts["patches"].items():
            rows.append(("patch", f"{name}: {patch['type']}, {counted(patch['faces'], 'face')}"))
        out.result(facts, table(rows))
