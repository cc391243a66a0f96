"""refresh_catalog.py --carriers, on an index that is made here and served from 127.0.0.1."""

import http.server
import io
import json
import sys
import tarfile
import threading
import tomllib
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
sys.path.append(str(REPOSITORY / "scripts"))
from catalog import carriers, index  # noqa: E402


class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.strip("/")
        self.send_response(200)
        self.send_header("Content-Type", index.SIMPLE_JSON)
        self.end_headers()
        self.wfile.write(
            self.server.files.get(name) or json.dumps({"files": self.server.pages[name]}).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        server.pages, server.files = {}, {}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def publish(server, name, version, *requires, sdist=False, yanked=False, uploaded="2024-01-01"):
    metadata = "".join(["Requires-Python: >=3.9\n", *(f"Requires-Dist: {it}\n" for it in requires)]).encode()
    filename = f"{name}-{version}" + (".tar.gz" if sdist else "-py3-none-any.whl")
    if sdist:
        with tarfile.open(fileobj=(output := io.BytesIO()), mode="w:gz") as archive:
            member = tarfile.TarInfo(f"{name}-{version}/PKG-INFO")
            member.size = len(metadata)
            archive.addfile(member, io.BytesIO(metadata))
        server.files[filename] = output.getvalue()
    else:
        server.files[f"{filename}.metadata"] = metadata
    link = {"filename": filename, "url": f"/{filename}", "core-metadata": not sdist}
    server.pages.setdefault(name, []).append(link | {"yanked": yanked, "upload-time": uploaded})


def refresh(server, folder, *only, prune=False):
    (folder / "published").mkdir(exist_ok=True)
    (folder / "published/torch.toml").touch()
    text, problems = carriers.refresh(
        f"http://127.0.0.1:{server.server_port}", folder, [*server.pages], only, prune=prune
    )
    (folder / "carriers.toml").write_text(text)
    return tomllib.loads(text), problems


def test_releases_that_agree_share_a_row(server, tmp_path):
    publish(server, "a", "0.9", "torch", uploaded="2020-12-31")
    publish(server, "a", "1", "torch>=2", "tqdm")
    publish(server, "a", "2", "Torch (>=2)")
    publish(server, "a", "3rc1", "torch")
    publish(server, "a", "3", "torch", yanked=True)
    publish(server, "a", "10")
    assert refresh(server, tmp_path)[0]["carriers"]["a"] == [
        {"versions": "1 2", "python": ">=3.9", "requires": ["torch>=2"]},
        {"versions": "10", "python": ">=3.9"},
    ]


def test_only_lines_of_interest_stay(server, tmp_path):
    publish(server, "always", "1", "torch")
    publish(server, "asked", "1", "always; extra == 'G_PU'")
    publish(server, "capping", "1", "numpy<2")
    publish(server, "plain", "1", "numpy>=1", "numpy<2; extra == 'x'", "torch; extra == 'dev'", "capping<2")
    publish(server, "user", "1", "always>=1", "asked>=1", "asked[g-pu]<2,>=1", "not a requirement")
    file, _ = refresh(server, tmp_path)
    assert file["plain"] == ["plain"]
    assert {name: rows[0]["requires"] for name, rows in file["carriers"].items()} == {
        "always": ["torch"],
        "asked": ["always; extra == 'g-pu'"],
        "capping": ["numpy<2"],
        "user": ["always", "asked[g-pu]>=1,<2"],
    }


def test_an_sdist_that_does_not_tell_is_like_the_nearest_release(server, tmp_path):
    publish(server, "a", "1", sdist=True)
    publish(server, "a", "2", "torch", sdist=True)
    publish(server, "silent", "1", sdist=True)
    file, problems = refresh(server, tmp_path)
    assert file == {
        "plain": [],
        "carriers": {"a": [{"versions": "1 2", "python": ">=3.9", "requires": ["torch"]}]},
    }
    assert problems == ["silent: no release tells its requirements"]


def test_one_package_is_refreshed_alone(server, tmp_path):
    publish(server, "a", "1", "torch")
    publish(server, "b", "1")
    refresh(server, tmp_path)
    publish(server, "a", "2", "torch")
    publish(server, "b", "2", "a")
    rows = refresh(server, tmp_path, "b")[0]["carriers"]
    assert (rows["a"][-1]["versions"], rows["b"][-1]["requires"]) == ("1", ["a"])
    with pytest.raises(index.RefreshError, match="no package c"):
        refresh(server, tmp_path, "c")


def test_the_catalog_is_as_the_script_writes_it():
    path, wanted = REPOSITORY / "data/carriers.toml", carriers.frameworks(REPOSITORY / "data/published")
    packages = carriers.load(path)
    assert set(packages) <= set(carriers.listed_names()) - wanted
    assert carriers.render(carriers.reduce(packages, wanted)) == path.read_text()


def test_a_release_that_a_mirror_lacks_stays_and_a_yanked_one_goes(server, tmp_path):
    for version in "123":
        publish(server, "a", version, "torch")
    refresh(server, tmp_path)
    del server.pages["a"][0]
    server.pages["a"][0]["yanked"] = True
    assert refresh(server, tmp_path)[0]["carriers"]["a"][0]["versions"] == "1 3"
    assert refresh(server, tmp_path, prune=True)[0]["carriers"]["a"][0]["versions"] == "3"
