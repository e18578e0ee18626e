"""For the tests of installing: a git URL of these sources, and a throwaway copy of this machine."""

import contextlib
import shutil
import subprocess

import pytest

from harness import PATIENCE, ROOT


def output_of(*command, **options):
    """Of a command that must succeed."""
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, f"{command}\n{ended.stdout}{ended.stderr}"
    return ended.stdout


def publish(directory):
    """Makes a repository of what `git add -A` would commit here, so that it has the changes under test."""
    listed = subprocess.run(["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True)
    if listed.returncode != 0:
        pytest.skip("These sources are not a git checkout")
    for name in listed.stdout.split("\0"):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    plain = {"PATH": "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    for command in "init", "add --all", "-c user.name=test -c user.email=test@localhost commit --message sources":
        output_of("git", *command.split(), cwd=directory, env=plain)
    return directory.as_uri()


# Every write lands in memory, and is gone with the namespace. /run is empty, so nothing can reach the real systemd.
MAKE_COPY = """
    set -e
    mount -t tmpfs tmpfs "$PWD" && cd "$PWD"
    mkdir changes work root
    mount -t overlay overlay -o lowerdir=/,upperdir=changes,workdir=work root
    mount -t proc proc root/proc
    mount -t tmpfs tmpfs root/run
    mount -t tmpfs tmpfs root/dev
    cp -a /dev/null /dev/zero /dev/urandom root/dev
    ip link set lo up
    chroot root dpkg-query --show dpkg >/dev/null
    echo ready
    exec cat
"""


class Machine:
    """This machine's root file system under an overlay, with processes and a network of its own."""

    def __init__(self, holder, directory):
        namespaces = f"/proc/{holder.pid}/ns"
        self.entry = ["nsenter", f"--mount={namespaces}/mnt", f"--net={namespaces}/net"]
        self.entry += [f"--pid={namespaces}/pid_for_children", "chroot", directory / "root"]
        self.entry += ["env", "-i", "PATH=/usr/sbin:/usr/bin", "LC_ALL=C.UTF-8", "SYSTEMD_OFFLINE=1"]

    def run(self, script, stdin=subprocess.DEVNULL):
        return output_of(*self.entry, "sh", "-ec", script, stdin=stdin, timeout=PATIENCE)

    def put(self, path, name):
        with path.open("rb") as file:
            self.run(f"cat >{name}", file)


@contextlib.contextmanager
def copy_of_machine(directory):
    command = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "sh", "-c", MAKE_COPY]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # Closing its input ends the first process of the namespace, and so every other.
    with subprocess.Popen(command, cwd=directory, text=True, **pipes) as holder:
        if holder.stdout.readline() != "ready\n":
            pytest.skip(f"It takes root, dpkg, and namespaces with an overlay: {holder.stderr.read()}")
        yield Machine(holder, directory)
