from pathlib import Path

import yaml

from vtspot.runtime.packaged import get_packaged_checkpoint

ROOT = Path(__file__).parents[1]
METAFILE = yaml.safe_load((ROOT / "configs/metafile.yml").read_text())


def test_each_score_is_in_its_readme():
    readmes = {collection["Name"]: collection["README"] for collection in METAFILE["Collections"]}
    for model in METAFILE["Models"]:
        readme = (ROOT / model.get("README", readmes[model["In Collection"]])).read_text()
        for result in model.get("Results", []):
            for metric, score in result["Metrics"].items():
                assert str(score) in readme, (model["Name"], metric)


def test_packaged_weights_exist():
    urls = [model["Weights"] for model in METAFILE["Models"] if "Weights" in model]
    assert urls
    for url in urls:
        assert get_packaged_checkpoint(url).is_file()
