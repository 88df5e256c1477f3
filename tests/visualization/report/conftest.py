import os
import shutil
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.footage import make_result, make_track, render_image, write_clip

FRAME_SIZE = (320, 180)


@pytest.fixture(scope="session")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs Chromium (Debian: chromium chromium-driver)")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = ["headless", "disable-gpu", "disable-background-networking"]
    flags += ["disable-component-update", "disable-sync", "disable-quic", "no-first-run"]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "no-proxy-server"]
    # Without this cache, Back reloads a page and restores its form fields.
    flags += ["disable-back-forward-cache"]
    flags += ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.fixture
def page(browser, tmp_path):
    """A tab that has logged no script error by the end of the test."""
    from tests.browser import Page

    page = Page(browser, tmp_path / "downloads")
    yield page
    page.evaluate("location.protocol == 'data:' || localStorage.clear()")
    assert page.get_errors() == []


@pytest.fixture
def server_url(tmp_path):
    """The URL of `tmp_path` on the server of `python -m http.server`, which has no ranges."""

    class Handler(SimpleHTTPRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                super().handle()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def create_dialogue(tmp_path_factory):
    """A function that writes a 4 s video with a two-line sign and two subtitles."""

    def create(name="my #1 街.mp4", codec="libx264"):
        sign = [("Café", 60, 30, 18), ("Open late", 60, 52, 18)]
        first, second = "I've decided, Rem.", "We leave at dawn"
        shots = [render_image(FRAME_SIZE, *sign, (text, 160, 155, 20)) for text in (first, second)]
        path = tmp_path_factory.mktemp("videos") / name
        write_clip(path, [shots[0]] * 50 + [shots[1]] * 50, codec=codec)
        tracks = [
            make_track("Café", 0, 4, (60, 30), 18),
            make_track("Open late", 0, 4, (60, 52), 18),
            make_track(first, 0, 2, (160, 155), 20, kind="subtitle"),
            make_track(second, 2, 4, (160, 155), 20, score=0.6, kind="subtitle"),
        ]
        tracks[3].best_frame = 60
        return make_result(*tracks, path=path, size=FRAME_SIZE, duration=4)

    return create


@pytest.fixture(scope="session")
def report_path(create_dialogue, tmp_path_factory):
    return create_dialogue().save(tmp_path_factory.mktemp("report"), ["html", "json"])[0]
