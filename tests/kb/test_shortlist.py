import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from debatewatch.kb.shortlist import Shortlist


@given(st.integers(0, 2**32 - 1), st.integers(1, 400), st.integers(1, 60), st.floats(0.01, 3))
def test_no_nearest_vector_is_ruled_out(seed, count, limit, spread):
    rng = np.random.default_rng(seed)
    vectors = (rng.normal(size=48) + spread * rng.normal(size=(401, 48))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    query, stored = vectors[-1], vectors[:-1]
    among = np.sort(rng.choice(400, count, replace=False))
    nearest = among[np.argsort(-(stored[among] @ query))[:limit]]
    assert set(nearest) <= set(Shortlist(stored).rows(query, among, limit)) <= set(among)
