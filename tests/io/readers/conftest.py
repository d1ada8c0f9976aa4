import pytest

from leanfit import read_table


@pytest.fixture
def read(tmp_path):
    """Read a table with this text or these bytes."""

    def read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read
