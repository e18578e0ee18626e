"""The Python module as pip installs it."""

import json
import shutil
import sys

from harness import BIN
from installing import output_of, publish

SCRIPT = """
import importlib.metadata, importlib.resources, json, simq
client = simq.Client()
print(json.dumps({
    "file": simq.__file__,
    "version": importlib.metadata.version("simq"),
    "requires": importlib.metadata.requires("simq"),
    "is_typed": importlib.resources.files("simq").joinpath("py.typed").is_file(),
    "shape": client.run(client.example("diffraction/icosahedron") | {"q": [1, 2, 3]})["intensity"].shape,
}))
"""


def test_pip_installs_it_from_a_git_url_with_numpy_as_its_one_need(daemon, tmp_path):
    url, site = publish(tmp_path / "origin"), tmp_path / "site"
    # The system's hatchling and numpy stand in for those that pip would download.
    offline = ["--no-index", "--no-build-isolation", "--no-deps", "--no-cache-dir", "--disable-pip-version-check"]
    output_of(sys.executable, "-m", "pip", "install", *offline, "--target", site, f"git+{url}")
    shutil.rmtree(tmp_path / "origin")

    environment = {"PYTHONPATH": site, "SIMQ_URL": daemon.url}
    assert json.loads(output_of(sys.executable, "-c", SCRIPT, cwd=tmp_path, env=environment)) == {
        "file": str(site / "simq/__init__.py"),
        "version": output_of(BIN / "simqd", "--version").split()[-1],
        "requires": ["numpy>=1.21"],
        "is_typed": True,
        "shape": [3],
    }
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["simq"]
