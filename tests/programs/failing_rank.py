"""The last rank fails while the others are in one collective or another. Prints what all catch."""

import json

import adapters

ranks = adapters.world()
caught = []
for operation in (lambda: ranks.sum([1.0]), lambda: ranks.on_root(list), lambda: None):
    try:
        with ranks.together(), ranks.together():
            if ranks.rank == ranks.size - 1:
                raise adapters.InputError("some/file", "is broken")
            operation()
            ranks.gather_all(1)
    except adapters.InputError as error:
        caught.append(str(error))
everywhere = ranks.gather_all(caught)
if ranks.is_root:
    print(json.dumps(everywhere))
