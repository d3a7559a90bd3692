import pytest
from support import append

from adapters import InputError
from adapters.foam.running.parameters import Parameter
from openfoam_io import read_dictionary


def test_an_included_entry_changes_at_its_source(template):
    path, content = Parameter.named("0/U:inletSpeed", template).edited(template, 21)
    path.write_bytes(content)
    assert read_dictionary(template / "0/k", template)["inletSpeed"] == 21
    append(template / "0/p", "name word;")
    with pytest.raises(InputError, match="name is not a number"):
        Parameter.named("0/p:name", template).edited(template, 1)
