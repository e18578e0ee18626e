"""A large result, downloaded in the clear and through TLS, and the memory that the daemon takes for it."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import jobs
from loads.box import USERS, Box, Setup, footprint, start_box
from loads.report import judge, megabytes, print_row
from service import BenchError, Job
from table import print_note

TARGET_BYTES = 100e6
SNAPSHOTS = 120
ARRAY = "temperature.npy"


def make_certificate(directory: Path) -> tuple[Path, Path]:
    certificate, key = directory / "certificate.pem", directory / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=simq-bench", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-out", str(certificate), "-keyout", str(key)], capture_output=True, check=True)
    return certificate, key


def check_against_disk(stored: Path, length: int, ending: bytes) -> None:
    with stored.open("rb") as file:
        file.seek(-len(ending), os.SEEK_END)
        if length != stored.stat().st_size or file.read() != ending:
            raise BenchError(f"The download differs from {stored}.")


def time_download(box: Box, job_id: int, way: str) -> None:
    began = time.perf_counter()
    length, ending = box.connect(USERS[0]).download(f"/v1/jobs/{job_id}/results/{ARRAY}")
    seconds = time.perf_counter() - began
    check_against_disk(box.data / f"jobs/{job_id}/results/{ARRAY}", length, ending)
    peak = footprint(box.daemon.pid).peak_bytes
    if peak == 0:
        raise BenchError("This system does not tell the peak of a process's memory.")
    print_row(
        f"simqd's peak memory, {length / 1e9:.3g} GB downloaded {way}",
        megabytes(peak),
        f"at {length / seconds / 1e6:.0f} MB/s",
        judge(box.setup, f"{TARGET_BYTES / 1e6:.0f} MB", peak < TARGET_BYTES),
    )


def measure(setup: Setup) -> None:
    cube = jobs.cooling_cube(24 if setup.quick else 128, SNAPSHOTS - 1)
    job = Job(cube.spec | {"output": {"snapshots": SNAPSHOTS, "samples": 2, "stride": 1}}, cube.expected)
    with start_box(setup) as box:
        job_id = box.connect(USERS[0]).run(job)["id"]
        time_download(box, job_id, "plain")
        if not shutil.which("openssl"):
            print_note("TLS is not measured: there is no openssl program to make a certificate with.")
            return
        box.kill()
        box.start(*make_certificate(box.directory))
        time_download(box, job_id, "by TLS")
