import contextlib
import errno
import os

import pytest

from leanfit.io import files


def refuse(*_):
    raise PermissionError(errno.EACCES, "Permission denied")


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    path = tmp_path / "model.json"
    files.write(path, "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        files.write(path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_link_and_the_mode_survive(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    files.write(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@pytest.mark.parametrize("new", ["", "longer than the old"])
def test_every_name_of_a_file_shows_the_new_content(new, tmp_path):
    (path := tmp_path / "model").write_text("the old")
    (alias := tmp_path / "alias").hardlink_to(path)
    files.write(path, new)
    assert (alias.read_text(), alias.samefile(path)) == (new, True)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root gives files away")
@pytest.mark.parametrize("may_give", [True, False])
def test_the_owner_survives(may_give, tmp_path, monkeypatch):
    (path := tmp_path / "model").write_text("old")
    os.chown(path, 1234, 5678)
    if not may_give:
        monkeypatch.setattr(os, "fchown", refuse)
    files.write(path, "new")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (1234, 5678, "new")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("old", [10, 3000])
def test_a_write_that_runs_out_of_room_names_the_file_and_leaves_it_whole(linked, old, tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "model").write_text("o" * old)
    if linked:
        (tmp_path / "alias").hardlink_to(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=r"too large: .*model"), contextlib.ExitStack() as stack:  # noqa: PT012
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        files.write(path, "n" * 2000)
    assert path.read_text() == "o" * old
    assert len(list(tmp_path.iterdir())) == 1 + linked


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_an_open_stream_is_added_to(mode, tmp_path):
    with (tmp_path / "log").open(mode, buffering=0) as log:
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")
        log.write(b"before ")
        files.write(tmp_path / "link", "result ")
        log.write(b"after")
    assert (tmp_path / "log").read_text() == "before result after"


def test_a_file_that_another_program_has_locked_is_found_beforehand(tmp_path, monkeypatch):
    (path := tmp_path / "table.csv").touch()
    with monkeypatch.context() as windows:
        windows.setattr(os, "open", refuse)
        with pytest.raises(PermissionError, match="close any program"):
            files.check_writable(path)
