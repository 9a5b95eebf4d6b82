import csv
import hashlib
import io
import socket
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from twinvoice.corpora import download as downloads
from twinvoice.corpora import named
from twinvoice.corpora.download import Archive, download
from twinvoice.corpora.prepare import NAMED
from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT

WANTED = ["WAVE/1/a.WAV", "WAVE/2/b.WAV"]
CONTENT = np.random.default_rng(0).bytes(200_000)


@pytest.fixture(autouse=True)
def no_proxy_and_no_waiting(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))


@pytest.fixture
def server():
    """A loopback server with a made-up archive. Each request meets the next of `faults`: "cut", or a status."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        for name in [*WANTED, "WAVE/2/unlisted.WAV", "../escape"]:
            member = tarfile.TarInfo(f"top-folder/{name}")
            member.size = len(CONTENT)
            tar.addfile(member, io.BytesIO(CONTENT))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if served.ranges else 0
            served.starts.append(start)
            fault = served.faults.pop(0) if served.faults else None
            if isinstance(fault, int):
                return self.send_error(fault)
            rest = served.body[start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(rest)))
            self.end_headers()
            self.wfile.write(rest[:150_000] if fault == "cut" else rest)

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.body, served.starts, served.faults, served.ranges = packed.getvalue(), [], [], True
        url = f"http://127.0.0.1:{served.server_port}/a.tar.gz"
        served.archive = Archive("WAVE", url, hashlib.md5(served.body).hexdigest())
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def ocean(server, tmp_path, monkeypatch):
    """speechocean, with a split of two files on the loopback server."""
    (tmp_path / "data").mkdir()
    rows = "".join(f"{path},000{n},F,train,abc\n" for n, path in enumerate(WANTED))
    (tmp_path / "data" / "speechocean.csv").write_text("path,speaker,sex,role,pcm_md5\n" + rows)
    monkeypatch.setattr(named, "PROJECT", tmp_path)
    monkeypatch.setenv("TWINVOICE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TWINVOICE_SPEECHOCEAN", raising=False)
    (archive,) = NAMED["speechocean"].archives
    return replace(NAMED["speechocean"], archives=(replace(archive, url=server.archive.url),))


def files(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file() and path.name != ".lock")


def test_only_listed_files_are_unpacked_and_only_once(server, ocean, tmp_path):
    recordings = ocean.recordings()
    assert ocean.recordings() == recordings
    assert (files(tmp_path / "cache"), server.starts) == ([f"speechocean762/{path}" for path in WANTED], [0])
    assert [(each.name, each.speaker) for each in recordings] == [(WANTED[0], "0000"), (WANTED[1], "0001")]
    assert Path(recordings[1].path).read_bytes() == CONTENT


def test_a_broken_download_goes_on_from_where_it_stopped(server, tmp_path):
    server.faults = ["cut", 503, "cut", "cut", 429, "cut"]
    download(WANTED, tmp_path, [server.archive])
    assert files(tmp_path) == WANTED
    assert server.starts == sorted(server.starts) and len(set(server.starts)) == 5


@pytest.mark.parametrize("ranges", [True, False])
def test_a_later_run_finishes_the_download(server, tmp_path, ranges):
    server.faults, server.ranges = ["cut", 503, 503], ranges
    with pytest.raises(TwinvoiceError, match="HTTP 503"):
        download(WANTED, tmp_path, [server.archive])
    assert not (tmp_path / "WAVE").exists()
    download(WANTED, tmp_path, [server.archive])
    assert (files(tmp_path), server.starts[-1] > 0) == (WANTED, ranges)


def test_a_missing_archive_is_not_asked_for_again(server, tmp_path):
    server.faults = [404]
    with pytest.raises(TwinvoiceError, match="HTTP 404"):
        download(WANTED, tmp_path, [server.archive])


def test_a_wrong_checksum_or_a_missing_member_unpacks_nothing(server, tmp_path):
    with pytest.raises(TwinvoiceError, match="MD5"):
        download(WANTED, tmp_path, [replace(server.archive, md5="0" * 32)])
    with pytest.raises(TwinvoiceError, match="lacks WAVE/c"):
        download([*WANTED, "WAVE/c.WAV"], tmp_path, [server.archive])
    assert not (tmp_path / "WAVE").exists()


def test_a_damaged_archive_with_no_checksum_is_not_kept(server, ocean, tmp_path):
    server.body = server.body[:5000] + b"damage" + server.body[5006:]
    with pytest.raises(TwinvoiceError, match="damaged"):
        ocean.recordings()
    assert files(tmp_path / "cache") == []


def test_with_no_network_the_error_says_what_to_set(ocean):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        archive = Archive("WAVE", f"http://127.0.0.1:{closed.getsockname()[1]}/a")
        with pytest.raises(TwinvoiceError, match="set TWINVOICE_SPEECHOCEAN to a folder that holds WAVE"):
            replace(ocean, archives=(archive,)).recordings()


@pytest.mark.parametrize("stated", ["copy", "copy/WAVE", "copy/WAVE/"])
def test_a_local_copy_takes_the_place_of_the_download(server, ocean, tmp_path, monkeypatch, stated):
    download(WANTED, tmp_path / "copy", [server.archive])
    monkeypatch.setenv("TWINVOICE_SPEECHOCEAN", f"{tmp_path}/{stated}")
    assert [each.path for each in ocean.recordings()] == [str(tmp_path / "copy" / path) for path in WANTED]


@pytest.mark.parametrize(("name", "count", "speakers"), [("librispeech50", 1034, 50), ("speechocean", 4800, 240)])
def test_each_split_is_whole_and_an_incomplete_copy_is_named(tmp_path, monkeypatch, name, count, speakers):
    with (PROJECT / "data" / f"{name}.csv").open() as split:
        assert len({row["speaker"] for row in csv.DictReader(split)}) == speakers
    monkeypatch.setenv(NAMED[name].variable, str(tmp_path))
    with pytest.raises(TwinvoiceError, match=f"{NAMED[name].variable}.*{count} files missing"):
        NAMED[name].recordings()
