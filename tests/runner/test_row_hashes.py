"""Two runs are compared by hashes of their values, which rounding must not change."""

import numpy as np

from pipegrade.runner.worker.recorder.containers import hashes


def test_the_last_bits_do_not_count_even_halfway_between_two_short_floats():
    halfway = 2**20 + 1 / 16
    below, above, other = hashes(np.array([halfway - 1e-9, halfway + 1e-9, halfway + 1]))
    assert below == above != other


def test_a_value_has_one_hash_in_any_type():
    values = np.array([3, 0.1, 1643690.9, np.nan, -np.inf])
    assert list(hashes(values)) == list(hashes(values.astype(np.float32)))
    assert hashes(np.array([3]))[0] == hashes(values)[0]
