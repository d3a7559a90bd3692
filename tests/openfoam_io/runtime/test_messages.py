import json
import pickle
import re

from support import ROOT

from openfoam_io import CodedWarning


def test_a_warning_is_text_and_keeps_its_code_between_ranks():
    warning = pickle.loads(pickle.dumps(CodedWarning("poor-model", "it is poor")))
    assert (warning.code, json.dumps(warning)) == ("poor-model", '"it is poor"')


def test_the_manual_lists_exactly_the_codes_that_are_given():
    files = (path for name in ("adapters", "surrogate") for path in (ROOT / name).rglob("*.py"))
    source = "".join(path.read_text() for path in files)
    given = set(re.findall(r'(?:CodedWarning|\.warn)\(\s*"([a-z-]+)"', source))
    listed = re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/warnings.md").read_text())
    assert given == set(listed)
