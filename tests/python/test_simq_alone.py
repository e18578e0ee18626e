"""The build that a laptop makes."""

import re
import subprocess

from harness import ROOT


def output_of(*command):
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_simq_builds_and_installs_with_only_libcurl_and_cjson(tmp_path):
    build, prefix = tmp_path / "build", tmp_path / "prefix"
    options = ["-DSIMQD_CLIENT_ONLY=ON", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"]
    output_of("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", *options)
    output_of("cmake", "--build", build)
    output_of("cmake", "--install", build, "--prefix", prefix)

    installed = sorted(str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file())
    assert installed == ["bin/simq", "share/bash-completion/completions/simq", "share/man/man1/simq.1"]
    linked = set(re.findall(r"NEEDED.*\[lib(\w+)", output_of("readelf", "--dynamic", prefix / "bin/simq")))
    assert linked - {"c", "m"} == {"curl", "cjson"}
    assert output_of(prefix / "bin/simq", "--version").startswith("simq ")
