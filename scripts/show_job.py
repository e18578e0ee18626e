"""Prints the state, warnings and summary of a job that the API returned, and fails unless the job is done.

usage: show_job.py JOB_JSON
"""

import json
import sys
from pathlib import Path


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    if job["state"] != "done":
        sys.exit(f"Job {job['id']} is {job['state']}: {job['error'] or job.get('waiting_for') or 'it needs longer.'}")
    print(f"Job {job['id']} is done, in {job['run_seconds']:.3g} s on {job['device']}.")
    for name, value in job["summary"].items():
        print(f"    {name:<24} {value:.6g}" if isinstance(value, float) else f"    {name:<24} {value}")
    for warning in job["warnings"]:
        print(f"Warning: {warning}")


if __name__ == "__main__":
    main()
