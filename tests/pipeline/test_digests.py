import os
import time
from hashlib import sha256

from shillbench.pipeline import digests
from shillbench.pipeline.digests import digest, read_record


def test_a_large_file_is_read_once_until_it_changes_even_behind_its_old_date(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_NS", 0)
    reads, read = [], digests._read
    monkeypatch.setattr(digests, "_read", lambda path: reads.append(path) or read(path))
    file, size = tmp_path / "dump", digests.REMEMBER_FROM_BYTES
    file.write_bytes(b"a" * size)
    assert digest(file, tmp_path) == digest(file, tmp_path) == sha256(b"a" * size).hexdigest()
    assert len(reads) == 1

    before = file.stat()
    time.sleep(0.05)
    file.write_bytes(b"b" * size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert digest(file, tmp_path) == sha256(b"b" * size).hexdigest()


def test_a_folders_digest_follows_the_names_and_contents_below_it(tmp_path):
    folder = tmp_path / "folder"
    (folder / "inner").mkdir(parents=True)
    seen = [digest(folder, tmp_path)]
    (folder / "inner/a").write_text("1")
    seen.append(digest(folder, tmp_path))
    (folder / "inner/a").write_text("2")
    seen.append(digest(folder, tmp_path))
    (folder / "inner/a").rename(folder / "inner/b")
    assert len({*seen, digest(folder, tmp_path)}) == 4
    assert digest(folder / "absent", tmp_path) is None


def test_a_damaged_record_counts_as_none(tmp_path):
    (tmp_path / "record").write_text('{"files": {"a"')
    assert read_record(tmp_path / "record") is None
