"""The dashboard in a browser: writing and submitting a job."""

import json
import os
import subprocess

import pytest
from selenium.webdriver import Keys

from browser import QUICK_JOB, browser, chromium  # noqa: F401
from harness import ROOT

# ruff: noqa: F811

DIMER = "2\n\nAu 0 0 0\nAu 0 0 2.5\n"


def job_reading(name):
    return {"type": "diffraction", "structure": {"file": name}, "q": [0, 1]}


def write(browser, job):
    """Replaces the editor's text, as pasting does."""
    text = job if isinstance(job, str) else json.dumps(job, indent=2, ensure_ascii=False)
    area = browser.find("textarea:read-write")
    browser.script("arguments[0].select(); document.execCommand('insertText', false, arguments[1])", area, text)


def drop(browser, *paths):
    browser.find("nav")
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.driver.execute_cdp_cmd("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 30, "data": data})


def submitted(browser, daemon, number):
    """The job, once its page shows that it is done."""
    browser.until(lambda: f"#/jobs/{number}" in browser.driver.current_url, f"job {number}")
    browser.see("Done", ".job-title .badge")
    return daemon.job(number)


def test_a_job_is_submitted_with_a_file_and_run_again_with_it(browser, daemon, tmp_path):
    (tmp_path / "dimer.xyz").write_text(DIMER)
    browser.allow_status(422, "/v1/jobs?dry_run")
    browser.enter_as(daemon, "optics", "/submit")
    write(browser, job_reading("dimer.xyz"))
    browser.see('No file named "dimer.xyz"', "#problem")
    browser.find("[type=file]").send_keys(str(tmp_path / "dimer.xyz"))
    browser.see("Ready", ".estimate")
    browser.press("Submit")
    first = submitted(browser, daemon, 1)
    browser.see("dimer.xyz", "[aria-label='Input files']")

    browser.driver.refresh()
    browser.press("Edit and run again")
    browser.see("Ready", ".estimate")
    browser.find("textarea:read-write").send_keys(Keys.CONTROL, Keys.ENTER)
    assert submitted(browser, daemon, 2)["spec"] == first["spec"]
    assert daemon.get("/v1/jobs/2/files/dimer.xyz").body.decode() == DIMER


def test_a_job_and_its_file_can_be_dropped_on_any_page(browser, daemon, tmp_path):
    (tmp_path / "dimer.xyz").write_text(DIMER)
    (tmp_path / "job.json").write_text(json.dumps(job_reading("dimer.xyz") | {"name": "Å"}), encoding="utf-16")
    browser.open(daemon.url)
    drop(browser, tmp_path / "job.json", tmp_path / "dimer.xyz")
    browser.see("Ready", ".estimate")
    assert browser.texts("[aria-label=Files] .file > span") == ["dimer.xyz"]
    browser.press("Submit")
    assert submitted(browser, daemon, 1)["name"] == "Å"


def test_a_drop_that_cannot_be_used_says_why(browser, daemon, tmp_path):
    daemon.stop()
    daemon.start("--max-upload", "1MiB")
    (tmp_path / "folder").mkdir()
    (tmp_path / "huge.xyz").write_bytes(bytes(2 << 20))
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text(json.dumps(QUICK_JOB))
    browser.open(f"{daemon.url}/#/submit")
    browser.find(".examples")
    reasons = {"folder": "If it is a folder", "huge.xyz": "over the 1.0 MiB", "a.json b.json": "one job at a time"}
    for names, reason in reasons.items():
        drop(browser, *(tmp_path / name for name in names.split()))
        browser.see(reason, "#toasts")
    assert browser.find_all("[aria-label=Files] .file") == []


def test_an_example_brings_its_files_and_a_draft_is_never_lost(browser, daemon):
    def see_text(text):
        browser.until(lambda: browser.find("textarea").get_property("value") == text, text)

    example = (ROOT / "examples/diffraction/icosahedron.json").read_text()
    browser.open(f"{daemon.url}/#/submit")
    browser.press("Au147 icosahedron")
    see_text(example)
    write(browser, edited := example.replace("Au147 ico", "My ico"))
    browser.driver.refresh()
    see_text(edited)
    browser.see("Ready", ".estimate")

    browser.press("Copper rod in boiling water")
    browser.see("copper rod", ".editor")
    assert browser.find_all("[aria-label=Files] .file") == []
    browser.press("Undo")
    see_text(edited)
    browser.see("au147.xyz", "[aria-label=Files]")


def test_an_error_shows_at_the_line_of_its_field(browser, daemon):
    text = """{ // "end": "is only a comment here", {
      "type": "heat", "name": "end: [ // \\" {",
      "grid": {"points": 4, "max": 1}, "material": "copper", "initial": 0,
      "tags": ["fine",
               TAG],
      "time": {
        "end": END}}"""
    browser.allow_status(422, "/v1/jobs?dry_run")
    browser.open(f"{daemon.url}/#/submit")
    for tag, end, field, line, word in (("7", "1", "/tags/1", 5, "7"), ('"b"', "true", "/time/end", 7, '"end"')):
        write(browser, job := text.replace("TAG", tag).replace("END", end))
        browser.see(field, "#problem")
        assert browser.texts(".at-fault") == [job.split("\n")[line - 1]]
        browser.press(f"Line {line}")
        start, end = browser.script(
            "return [document.activeElement.selectionStart, document.activeElement.selectionEnd]"
        )
        assert job[start:end] == word

    write(browser, text.replace("TAG", '"b"').replace("END", "1"))
    browser.see("Ready", ".estimate")
    assert browser.find_all(".at-fault") == [] and browser.texts("#problem") == [""]


def test_a_syntax_error_is_placed_by_the_daemons_line_and_column(browser, daemon):
    text = '{\n  "type": "heat",\n  "name": ?\n}'
    problem = daemon.request("POST", "/v1/jobs?dry_run=1", text).json()
    browser.open(daemon.url)
    source = "return import('/app/editor.js').then(editor => editor.placeOf(...arguments))"
    place = browser.script(source, text, {"status": problem["status"], "message": problem["detail"]})
    assert (place["line"], place["start"]) == (3, text.index("?"))


def test_a_large_file_is_not_sent_again_while_typing(browser, daemon, tmp_path):
    (tmp_path / "large.xyz").write_text(DIMER.replace("\n\n", f"\n{'#' * 300_000}\n"))
    (tmp_path / "job.json").write_text(json.dumps(job_reading("large.xyz")))
    browser.allow_status(422, "/v1/jobs?dry_run")
    browser.before_each_page("""const real = fetch;
        window.uploads = 0;
        window.fetch = (url, options) => ((uploads += options.body instanceof FormData), real(url, options));""")
    browser.open(f"{daemon.url}/#/submit")
    drop(browser, tmp_path / "job.json", tmp_path / "large.xyz")
    browser.see("Ready", ".estimate")

    write(browser, job_reading("large.xyz") | {"priority": 99})
    browser.see("/priority", "#problem")
    write(browser, job_reading("large.xyz") | {"priority": 9})
    browser.see("No mistakes so far", ".estimate")
    assert browser.script("return uploads") == 1
    browser.press("Check with the files")
    browser.see("Ready", ".estimate")


def test_submitting_again_after_a_lost_answer_makes_no_second_job(browser, daemon):
    browser.before_each_page("""const real = fetch;
        window.fetch = async (url, options) => {
            const response = await real(url, options);
            if (url !== "/v1/jobs" || window.hasLostOne) return response;
            window.hasLostOne = true;
            throw new TypeError("Failed to fetch");
        };""")
    browser.open(f"{daemon.url}/#/submit")
    write(browser, QUICK_JOB)
    browser.press("Submit")
    browser.see("No answer came", "#toasts")
    browser.press("Submit")
    submitted(browser, daemon, 1)

    # But one that is asked for is made.
    browser.press("New job")
    browser.press("Submit")
    submitted(browser, daemon, 2)


@pytest.mark.parametrize("file_name", [None, "it's $HOME; a,b.xyz"])
def test_the_copied_curl_command_submits_the_same_job(browser, daemon, tmp_path, file_name):
    name = 'it\'s "$HOME" `id` \\ JOB'
    browser.enter_as(daemon, "optics", "/submit")
    browser.find("textarea:read-write")
    if file_name:
        # As on plain HTTP from another machine.
        browser.script("Object.defineProperty(navigator, 'clipboard', {value: undefined})")
        (tmp_path / file_name).write_text(DIMER)
        drop(browser, tmp_path / file_name)
        browser.find("[aria-label=Files] .file")
    write(browser, "/*\nJOB\n*/" + json.dumps((job_reading(file_name) if file_name else QUICK_JOB) | {"name": name}))
    browser.press("Copy as curl")
    browser.see("Copied.", "#toasts")

    browser.open(f"{daemon.url}/#/jobs")
    browser.find("[name=name]")
    pasted = browser.script("return document.body.appendChild(document.createElement('textarea'))")
    pasted.send_keys(Keys.CONTROL, "v")
    command = browser.until(lambda: pasted.get_property("value"))
    assert command.startswith(f"curl {daemon.url}/v1/jobs ") and daemon.token not in command
    environment = {"PATH": os.environ["PATH"], "SIMQ_TOKEN": daemon.token}
    answer = subprocess.run(["sh"], input=command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert json.loads(answer.stdout)["name"] == name
