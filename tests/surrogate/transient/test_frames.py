from openfoam_io import Time
from surrogate.transient.frames import later_time


def test_new_times_have_no_more_digits_than_they_need():
    def names(first, gap):
        times = [Time(f"{first + gap * step:.12g}") for step in range(10)]
        return [str(later_time(times, steps)) for steps in (1, 3)]

    assert names(0.1, 0.1) == ["1.1", "1.3"]
    assert names(5000, 0.001) == ["5000.01", "5000.012"]
