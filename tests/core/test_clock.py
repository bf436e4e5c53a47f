import pytest

from core.clock import retry
from core.model.failures import Invalid, Throttled, Transient


class Waits(list):
    sleep = list.append


@pytest.mark.parametrize(
    ("failure", "options", "waited"),
    [
        (Transient(""), {}, [0.5, 1]),
        (Transient(""), {"tries": 9, "wait": 1}, [1, 2, 4, 8, 16, 32, 32, 32]),
        (Transient(""), {"on": Throttled}, []),
        (Invalid(""), {}, []),
        (Throttled("", retry_after=7), {}, [7, 7]),
        (Throttled("", retry_after=600), {}, []),
        (Throttled(""), {"tries": lambda failure: 2 if isinstance(failure, Throttled) else 9}, [0.5]),
    ],
)
def test_the_waits_before_the_last_failure_is_raised(failure, options, waited):
    def fail():
        raise failure

    with pytest.raises(type(failure)):
        retry(fail, waits := Waits(), **options)
    assert waits == waited
