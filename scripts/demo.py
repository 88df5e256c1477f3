"""Install vtspot into .venv-light and spot the demo clip. Arguments go to `vtspot spot`."""

import sys

from environment import Environment

if __name__ == "__main__":
    light = Environment(".venv-light")
    with light.check_outdated() as is_outdated:
        if is_outdated:
            light.install("--editable", ".")
    light.run("vtspot", "spot", "demo/demo.mp4", "--format", "json,srt,overlay,html", *sys.argv[1:])
