import hashlib
import io
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from twinvoice.corpora.librispeech import download, librispeech50
from twinvoice.errors import TwinvoiceError

WANTED = ["part/1/2/a.flac", "part/1/2/b.flac"]


@pytest.fixture
def server(monkeypatch):
    """A loopback server with a made-up archive. With `cut` set, it hangs up halfway."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        for name in [*WANTED, "part/1/2/unlisted.flac", "../escape"]:
            member = tarfile.TarInfo(f"LibriSpeech/{name}")
            member.size = len(name)
            tar.addfile(member, io.BytesIO(name.encode()))
    body = packed.getvalue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if served.cut else body)

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.cut = 0, False
        served.archives = {
            "part": (f"http://127.0.0.1:{served.server_port}/part.tar.gz", hashlib.md5(body).hexdigest())
        }
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def files(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file() and path.name != ".lock")


def test_only_listed_files_are_unpacked_and_only_once(server, tmp_path):
    for _ in range(2):
        download(WANTED, tmp_path, server.archives)
    assert (files(tmp_path), server.requests) == (WANTED, 1)
    assert (tmp_path / WANTED[1]).read_text() == WANTED[1]


def test_an_interrupted_download_leaves_nothing_and_can_be_repeated(server, tmp_path):
    server.cut = True
    with pytest.raises(TwinvoiceError):
        download(WANTED, tmp_path, server.archives)
    assert files(tmp_path) == []
    server.cut = False
    download(WANTED, tmp_path, server.archives)
    assert files(tmp_path) == WANTED


def test_a_wrong_checksum_or_a_missing_member_unpacks_nothing(server, tmp_path):
    with pytest.raises(TwinvoiceError, match="MD5"):
        download(WANTED, tmp_path, {"part": (server.archives["part"][0], "0" * 32)})
    with pytest.raises(TwinvoiceError, match="lacks part/c"):
        download([*WANTED, "part/c.flac"], tmp_path, server.archives)
    assert not (tmp_path / "part").exists()


def test_with_no_network_the_error_says_what_to_set(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(TwinvoiceError, match="set TWINVOICE_LIBRISPEECH"):
            download(WANTED, tmp_path, {"part": (f"http://127.0.0.1:{closed.getsockname()[1]}/a", "0" * 32)})


def test_an_incomplete_local_copy_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINVOICE_LIBRISPEECH", str(tmp_path))
    with pytest.raises(TwinvoiceError, match=r"TWINVOICE_LIBRISPEECH.*1034 files missing"):
        librispeech50()
