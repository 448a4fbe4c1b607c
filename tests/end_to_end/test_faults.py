import pytest

from tests.end_to_end import backends, faults


@pytest.mark.parametrize("set_up", faults.SET_UPS)
def test_every_accepted_job_ends_once_whatever_is_killed(tmp_path, set_up):
    if set_up == "redis" and not backends.ARE_INSTALLED:
        pytest.skip("needs redis-server and PostgreSQL")
    outcome = faults.run(set_up, tmp_path, jobs=140 if set_up == "redis" else 60, rounds=1)
    assert outcome.passes, outcome
