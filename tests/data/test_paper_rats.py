import functools
import http.server
import threading

import numpy as np
import pytest
from helpers import run

from cogmaze import read_visits


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Point the download at a loopback server over a folder, and at an empty cache."""
    servers = []

    def start(folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        servers.append(server := http.server.HTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr("cogmaze.data.paper_rats.URL", address)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("download", [True, False])
def test_the_table_is_the_reference_one(shared, paper_rats, serve, tmp_path, download):
    folder = shared / "data/paper-rats"
    serve(folder if download else tmp_path)
    source = [] if download else ["--from", folder]
    result = run("fetch", "paper-rats", "--out", tmp_path / "rats.csv", *source)
    assert "doi:10.1101/2024.09.30.615767" in result.out
    for ours, theirs in zip(read_visits(tmp_path / "rats.csv"), paper_rats, strict=True):
        for field in ("session", "route", "ends_episode", "edge_duration", "edge_reward"):
            np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), rtol=1e-12)


@pytest.mark.parametrize(
    ("served", "message"), [("rat103.Rdata", "checksum is wrong"), ("other", "download failed")]
)
def test_a_bad_download_writes_nothing(serve, tmp_path, served, message):
    (tmp_path / served).write_text("not the authors' file")
    serve(tmp_path)
    result = run("fetch", "paper-rats", "--out", tmp_path / "rats.csv")
    assert result.code == 1
    assert message in result.err
    assert not (tmp_path / "rats.csv").exists()


def test_an_existing_table_is_kept(tmp_path):
    (tmp_path / "rats.csv").write_text("mine")
    result = run("fetch", "paper-rats", "--from", tmp_path, "--out", tmp_path / "rats.csv")
    assert "--overwrite" in result.err
    assert (tmp_path / "rats.csv").read_text() == "mine"
