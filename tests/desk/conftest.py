import pytest

from debatewatch.streams.store.database import Database


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path)
