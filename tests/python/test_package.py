"""Installing. A clone is built and packaged once, and deleted before any test looks at what came of it."""

import contextlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import PATIENCE, ROOT
from installing import copy_of_machine, output_of, publish

EXAMPLES = "/usr/share/doc/simqd/examples"
UNIT = "/usr/lib/systemd/system/simqd.service"
# Other packages' triggers, such as the index of man pages, would take longer than all else.
DPKG = "dpkg --no-triggers"
# Minimal images tell dpkg to leave out man pages and examples.
INSTALL = f"{DPKG} --path-include='*' --install /run/simqd.deb"

# The package's scripts are to think that systemd runs. Debian's hook for the purpose notes what they ask, and says no.
PRETEND_SYSTEMD = """
    mkdir -p /run/systemd/system
    rm -f /usr/sbin/policy-rc.d
    printf '#!/bin/sh\\necho "$@" >>/run/asked\\nexit 101\\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    work, kept = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("kept")
    clone, build = work / "clone", work / "clone/build"
    output_of("git", "clone", publish(work / "origin"), clone)
    # The build type is one with no flags, so nothing is optimised: that halves the time, and installs the same files.
    output_of(
        "cmake", "-S", clone, "-B", build, "-GNinja", "-DCMAKE_BUILD_TYPE=None", "-DSIMQD_CUDA=OFF", "-DSIMQD_TESTS=OFF"
    )
    output_of("cmake", "--build", build)
    output_of("cmake", "--install", build, "--prefix", kept / "prefix")
    if shutil.which("dpkg-shlibdeps"):
        output_of("cpack", "-B", kept, cwd=build, umask=0o077)
    shutil.rmtree(work)
    return SimpleNamespace(prefix=kept / "prefix", deb=next(kept.glob("*.deb"), None))


@pytest.fixture(scope="module")
def deb(made):
    return made.deb or pytest.skip("It takes Debian's tools to make the package")


@pytest.fixture
def machine(deb, tmp_path):
    """With the package installed."""
    traces = [Path("/etc/simqd.conf"), Path("/var/lib/simqd"), Path("/usr/bin/simqd")]
    if any(map(Path.exists, traces)):
        pytest.skip("This machine has a simqd of its own")
    with copy_of_machine(tmp_path) as machine:
        machine.put(deb, "/run/simqd.deb")
        machine.run(PRETEND_SYSTEMD + INSTALL)
        yield machine
    assert not any(map(Path.exists, traces))


@contextlib.contextmanager
def service_on(machine):
    """Runs the unit's command as the unit's user. Only the machine's own loopback has its port."""
    unit = dict(re.findall(r"^(\w+)=(.*)$", machine.run(f"cat {UNIT}"), re.MULTILINE))
    user = f"--reuid={unit['User']} --regid={unit['User']} --init-groups"
    script = f"echo $$ >/run/pid; exec setpriv {user} {unit['ExecStart']}"
    daemon = subprocess.Popen([*machine.entry, "sh", "-c", script], stdout=subprocess.PIPE, text=True)
    assert daemon.stdout.readline().startswith("listening on http://127.0.0.1:8470")
    yield
    machine.run("kill $(cat /run/pid)")
    daemon.communicate(timeout=PATIENCE)
    assert daemon.returncode == 0


def quickest_example(machine, simq, job_type):
    """One that reads another job is refused on a new box, and so has no estimate."""
    seconds = {}
    for path in machine.run(f"ls {EXAMPLES}/{job_type}/*.json").split():
        answer = json.loads(machine.run(f"{simq} submit --dry-run --json {path} || true") or "{}")
        if "estimate" in answer:
            seconds[path] = answer["estimate"]["seconds"]
    return min(seconds, key=seconds.get)


def test_the_installed_service_runs_a_job_of_each_type(machine):
    with service_on(machine):
        assert machine.run("simq status >/dev/null 2>&1 || echo $?") == "2\n"
        simq = f"SIMQ_TOKEN={machine.run('simqd user add lab --admin').strip()} simq"
        schemas = json.loads(machine.run("curl -fsS 127.0.0.1:8470/openapi.json"))["components"]["schemas"]
        types = schemas["JobSpec"]["discriminator"]["mapping"]
        assert {"wave", "diffraction", "heat", "descriptors"} <= set(types)
        for job_type in types:
            path = quickest_example(machine, simq, job_type)
            job = json.loads(machine.run(f"{simq} run --json {path} -o /run/{job_type}"))
            assert (job["type"], job["state"]) == (job_type, "done") and job["summary"]
            assert machine.run(f"ls /run/{job_type}")
    assert machine.run("stat -c '%U %a' /var/lib/simqd /var/lib/simqd/jobs.db") == "simqd 700\nsimqd 600\n"


def test_an_upgrade_keeps_the_settings_and_even_a_purge_keeps_the_results(machine):
    def asked_of_systemd():
        return re.findall(r"simqd.service (\w+)", machine.run("cat /run/asked; rm /run/asked"))

    assert asked_of_systemd() == ["start"]
    assert machine.run("systemctl is-enabled simqd") == "enabled\n"
    with service_on(machine):
        token = machine.run("simqd user add lab").strip()
        machine.run(f"SIMQ_TOKEN={token} simq run {EXAMPLES}/diffraction/icosahedron.json -o /run/out")
    checksums = "find /var/lib/simqd -type f -exec md5sum {} + | sort"
    data = machine.run(checksums)
    assert "jobs/1/results/intensity.npy" in data

    machine.run(f"echo 'threads = 1' >>/etc/simqd.conf; systemctl disable simqd; {INSTALL}")
    assert asked_of_systemd() == ["stop", "start"]
    assert machine.run("tail -n 1 /etc/simqd.conf; systemctl is-enabled simqd || true") == "threads = 1\ndisabled\n"

    machine.run("echo 'job-data = /shared' >>/etc/simqd.conf; mkdir /var/cache/simqd")
    assert "kept in /var/lib/simqd and /shared." in machine.run(f"{DPKG} --remove simqd")
    assert asked_of_systemd() == ["stop"]
    assert "rm -r /var/lib/simqd" in machine.run(f"test -e /etc/simqd.conf; {DPKG} --purge simqd")
    machine.run("test ! -e /etc/simqd.conf; test ! -e /usr/bin/simqd; test ! -e /var/cache/simqd; id simqd")
    assert machine.run(checksums) == data


def test_the_package_depends_on_each_library_that_its_programs_link(made, deb):
    depends = set(re.findall(r"(?:^|, )([^ ,]+)", output_of("dpkg-deb", "--field", deb, "Depends")))
    linked = set(re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", *made.prefix.glob("bin/*"))))
    owners = output_of("dpkg-query", "--search", *(f"*/lib/*-linux-gnu/{name}" for name in linked), "*/DejaVuSans.ttf")
    assert set(re.findall(r"^([^: ]+):", owners, re.MULTILINE)) <= depends
    assert not any(name.endswith("-dev") for name in depends)


@pytest.mark.parametrize("program", ["simqd", "simq-worker-cpu"])
def test_a_man_page_has_every_word_of_the_programs_help_and_no_fault(made, program):
    page = made.prefix / f"share/man/man1/{program}.1"
    shown = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", page], capture_output=True, text=True
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    text = " ".join(shown.stdout.lower().split())
    lines = output_of(made.prefix / "bin" / program, "--help").lower().replace("`", "").splitlines()
    indented = [line for line in lines if line.startswith(" ")]
    assert len(indented) > 5
    for line in indented:
        assert " ".join(line.split()) in text


def test_what_cmake_installs_runs_a_job_from_its_prefix(made, tmp_path):
    shutil.copy(made.prefix / "share/doc/simqd/examples/heat/rod.json", tmp_path / "spec.json")
    ending = json.loads(output_of(made.prefix / "bin/simq-worker-cpu", "run", tmp_path))
    # 20 + 80 erfc(x / (2 sqrt(alpha t))), as the example's comment says.
    assert ending["summary"]["probe_at_2_cm"] == pytest.approx(89.24, abs=0.01)
    assert (made.prefix / "share/simqd/simqd.conf").is_file()


def test_a_gpu_workers_libraries_become_dependencies_or_warnings(tmp_path):
    """With empty libraries in place of a toolkit, and a dpkg database in which only one of them has a package."""
    if not shutil.which("dpkg-query"):
        pytest.skip("It takes dpkg")
    for folder in "usr/bin", "dpkg/info":
        (tmp_path / folder).mkdir(parents=True)
    build = """
        cc -shared -x c /dev/null -o libcufft.so.11.2.1 && ln -s libcufft.so.11.2.1 libcufft.so.11
        cc -shared -x c /dev/null -o libnvrtc.so.12
        echo 'int main(void) {}' | cc -x c - -o usr/bin/simq-worker-cuda -L. -Wl,-rpath,"$PWD",--no-as-needed \
            -l:libcufft.so.11 -l:libnvrtc.so.12
    """
    output_of("sh", "-ec", build, cwd=tmp_path)
    (tmp_path / "dpkg/status").write_text("Package: libcufft-12-4\nStatus: install ok installed\nVersion: 1\n")
    (tmp_path / "dpkg/info/libcufft-12-4.list").write_text(f"{tmp_path}/libcufft.so.11.2.1\n")
    (tmp_path / "cpack.cmake").write_text(f"""
        set(ENV{{DPKG_ADMINDIR}} {tmp_path}/dpkg)
        set(CPACK_TEMPORARY_DIRECTORY {tmp_path})
        set(CPACK_DEBIAN_PACKAGE_DEPENDS others)
        include("{ROOT}/packaging/debian/cuda_depends.cmake")
        message(STATUS "${{CPACK_DEBIAN_PACKAGE_DEPENDS}}")
    """)
    ended = subprocess.run(["cmake", "-P", tmp_path / "cpack.cmake"], capture_output=True, text=True, check=True)
    assert ended.stdout == "-- others, libcufft-12-4\n"
    assert "libnvrtc.so.12" in ended.stderr and "libcufft" not in ended.stderr
