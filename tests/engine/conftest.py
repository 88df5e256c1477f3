import pytest


@pytest.fixture(autouse=True)
def skip_slow_runner_setup(monkeypatch):
    monkeypatch.setattr("mmengine.runner.runner.collect_env", dict)
    monkeypatch.setattr("mmengine.runner.runner.set_multi_processing", lambda **_: None)
    monkeypatch.setattr("mmengine.runner.loops.time.sleep", lambda _: None)
    monkeypatch.setattr("mmengine.dataset.base_dataset.gc.collect", lambda: None)
    monkeypatch.setattr("mmengine.config.Config.pretty_text", "")
