import pytest


@pytest.fixture
def saved(tmp_path):
    """Put text in a file, byte for byte, and give its path."""

    def save(text, name="input"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save
