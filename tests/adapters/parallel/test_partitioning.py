import numpy as np
import pytest

from adapters import Ranks
from adapters.parallel.partitioning import cell_numbers, ranges_of_partition, ranges_of_rank


@pytest.mark.parametrize(("ranks", "partitions"), [(1, 1), (1, 4), (3, 1), (3, 4), (7, 3), (6, 3)])
def test_every_cell_goes_to_one_rank(ranks, partitions):
    by_rank = [part for rank in range(ranks) for part in ranges_of_rank(rank, ranks, partitions)]
    by_partition = [ranges_of_partition(n, ranks, partitions) for n in range(partitions)]
    assert by_rank == [part for parts in by_partition for part in parts]
    assert {part.rank for part in by_rank} == set(range(ranks))
    for parts in by_partition:
        assert [cell for part in parts for cell in part.of(11)] == list(range(11))


def test_stale_cell_numbers_are_replaced():
    assert cell_numbers(np.array([2, 0, 1]), 3, Ranks()).tolist() == [2, 0, 1]
    assert cell_numbers(np.array([1, 1, 1]), 3, Ranks()).tolist() == [0, 1, 2]
