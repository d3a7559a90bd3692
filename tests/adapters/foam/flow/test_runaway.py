from dataclasses import replace

import pytest
from support import MODEL, snapshot

import adapters
import surrogate
from adapters import InputError


@pytest.mark.parametrize(("field", "factor"), [("U", 300), ("U", 1e40), ("k", 20), ("p", 3000)])
def test_a_model_that_learned_from_a_blow_up_writes_nothing(step, field, factor):
    model, before = surrogate.load(MODEL), snapshot(step)
    outputs = [
        replace(output, scale=[factor * x for x in output.scale])
        if output.name == field
        else output
        for output in model.encoding.outputs
    ]
    model.encoding = replace(model.encoding, outputs=outputs)
    with pytest.raises(InputError, match=f"no plausible flow here: {field} (reaches|varies)"):
        model.predict(adapters.open_case(step), force=True).warm_start()
    assert snapshot(step) == before
