"""Downloads, against a mock of the hub on loopback."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants
from PIL import Image

from tests.footage import render_image
from vtspot.apis import VideoTextInferencer, read_result
from vtspot.apis.inferencer import FallbackWarning
from vtspot.apis.languages import choose_language
from vtspot.apis.zoo import load_config
from vtspot.cli import main
from vtspot.errors import InputError, UsageError
from vtspot.runtime import weights

SIGN = render_image((320, 96), ("Welcome", 160, 48, 36))


@pytest.fixture
def use_endpoint(tmp_path, monkeypatch):
    """Return a function that directs downloads to a loopback port, with an empty cache."""

    def set_port(port):
        endpoint = f"http://127.0.0.1:{port}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # The retry delays.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return set_port


@pytest.fixture
def hub(ppocr_weights, use_endpoint):
    """A hub whose first responses are its `faults`: an HTTP status, a delay, or a reset."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            match server.faults.pop(0) if server.faults else None:
                case int(status):
                    return self.send_error(status)
                case float(delay):
                    threading.Event().wait(delay)
                case "reset":
                    return None
            _, _, repository, _, revision, file = self.path.split("/")
            content = (ppocr_weights / repository / file).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", revision)
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            server.fetched_paths.append(self.path)
            self.wfile.write(self.do_HEAD() or b"")

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fetched_paths, server.faults = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        use_endpoint(server.server_port)
        yield server
        server.shutdown()


@pytest.fixture
def silent_hub(use_endpoint, monkeypatch):
    """A port that accepts connections and never responds, as a firewall can."""
    monkeypatch.setattr(weights, "PROBE_TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        use_endpoint(listener.getsockname()[1])
        yield


def test_settings_match_published_hashes(ppocr_weights):
    contents = [path.read_bytes() for path in sorted(ppocr_weights.glob("*/inference.yml"))]
    assert [hashlib.sha256(content).hexdigest() for content in contents] == [
        "193f435274bf9f0b5f71a929bbfbcf148282df7e633b34e7c373e8f44741b516",
        "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1",
    ]


def test_pinned_weights_are_fetched_once_and_then_work_offline(hub):
    VideoTextInferencer()
    revision = "28fe5895c24fd108c19eb3e8479f4ab385fbfc62"
    pinned_path = f"/PaddlePaddle/PP-OCRv6_small_det_onnx/resolve/{revision}/inference.onnx"
    assert pinned_path in hub.fetched_paths and len(hub.fetched_paths) == 4
    hub.faults = [500]
    result = VideoTextInferencer()(SIGN)
    assert (result.model, result.tracks[0].text, hub.faults) == ("ppocr", "Welcome", [500])


@pytest.mark.parametrize("faults", [[429], [503], [503, 503, 429], ["reset"], [3.5]], ids=str)
def test_transient_fault_does_not_select_fallback(hub, faults):
    hub.faults = faults
    assert VideoTextInferencer().model == "ppocr"


def test_named_model_is_not_probed(hub, monkeypatch):
    monkeypatch.delattr(weights, "_probe_hub")
    assert VideoTextInferencer("ppocr").model == "ppocr"


def test_unreachable_hub_selects_fallback_with_cause(silent_hub):
    with pytest.warns(FallbackWarning, match=r"ppocr cannot be downloaded \(timed out\)"):
        inferencer = VideoTextInferencer()
    assert inferencer.model == "builtin" and "timed out" in inferencer.notice


def test_named_model_reports_cause_in_one_line(hub, capfd):
    hub.faults = [503] * 100
    with pytest.raises(weights.DownloadError, match=r"det_onnx cannot be downloaded \(.*503"):
        VideoTextInferencer("ppocr")
    assert capfd.readouterr().err == ""


def test_unwritable_cache_does_not_select_fallback(hub, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="cannot be stored"):
        VideoTextInferencer()


def test_fallback_keeps_default_models_results(hub, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("signs").mkdir()
    Image.fromarray(SIGN).save("signs/a.png")
    assert main(["spot", "signs/a.png"]) == 0
    Path("cache").rename("unmounted")
    hub.faults = [403] * 100
    assert main(["spot", "signs/a.png"]) == 1
    assert "it was made with ppocr, and this run has fallen back" in capsys.readouterr().err
    assert main(["spot", "signs"]) == 0 and "1 skipped" in capsys.readouterr().out
    assert read_result("outputs/a.json").model == "ppocr"


@pytest.mark.parametrize("file", ["inference.onnx", "inference.yml"])
def test_the_other_networks_file_is_refused(tmp_path, ppocr_weights, file):
    for part in ("det", "rec"):
        (directory := tmp_path / f"PP-OCRv6_small_{part}_onnx").mkdir()
        for name in ("inference.onnx", "inference.yml"):
            owner = "det" if name == file else part
            (directory / name).symlink_to(ppocr_weights / f"PP-OCRv6_small_{owner}_onnx" / name)
    with pytest.raises(InputError, match=f"rec_onnx/{file}"):
        VideoTextInferencer("ppocr", tmp_path)(SIGN)


def test_a_language_swaps_the_recognizer_only():
    config = load_config("ppocr-tiny")
    choose_language(config, "RU")
    assert config.model.recognizer.name == "eslav_PP-OCRv5_mobile_rec_onnx"
    assert config.model.recognizer.hub.owner == "PaddlePaddle"
    assert config.model.detector.name == "PP-OCRv6_tiny_det_onnx"
    with pytest.raises(UsageError, match="has no --lang klingon"):
        choose_language(config, "klingon")
