import os
from pathlib import Path

from report_samples import benchmark_record, j_file, scaled, text_log

LOG = text_log()


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


def run_names(csv_text):
    return list(dict.fromkeys(line.partition(",")[0] for line in csv_text.splitlines()[1:]))


def test_folder_gives_each_of_its_runs_once(tool):
    write({"runs/b/1.log": LOG, "runs/b/2.json": j_file(), "runs/c.out": LOG, "runs/.old/1.log": LOG})
    Path("runs/a-latest").symlink_to("b")
    Path("runs/b/up").symlink_to("..")
    os.mkfifo("runs/pipe")
    outcome = tool("parse", "runs")
    assert (outcome.code, outcome.err) == (0, "")
    assert run_names(outcome.out) == ["runs/b/1.log", "runs/b/2.json", "runs/c.out"]


def test_other_files_are_skipped_with_a_word(tool):
    write(
        {"runs/1.log": LOG, "runs/notes.md": "hello", "runs/job.json": '{\n"a": 1}', "runs/x.sh": "grep Test failure"}
    )
    outcome = tool("parse", "runs", "--strict")
    assert (outcome.code, run_names(outcome.out)) == (0, ["runs/1.log"])
    (note,) = outcome.err.splitlines()
    assert all(fact in note for fact in ("skipped 2", "runs/job.json", "runs/notes.md"))


def test_damaged_file_in_a_folder_is_an_error(tool):
    write({"runs/1.log": LOG, "runs/2.json": benchmark_record()[:200]})
    assert (tool("parse", "runs").code, tool("compare", "runs/1.log", "runs").code) == (2, 2)


def test_folder_without_runs_is_an_error(tool):
    write({"runs/notes.md": "hello"})
    outcome = tool("parse", "runs")
    assert outcome.code == 2
    assert "runs: holds no benchmark log" in outcome.err


def test_files_of_a_folder_are_repeats(tool):
    write({f"base/{factor}.log": text_log(scaled(factor)) for factor in (0.99, 1, 1.01)})
    assert "(n=3)" in tool("compare", "base", "new", new=LOG).out


def test_page_may_lie_in_its_folder_but_not_replace_a_log(tool):
    write({"runs/1.log": LOG + "a: Test timeout (3s)\n"})
    pages = [tool("html", "runs", "-o", "runs/page.html") for _ in range(2)]
    assert pages[0] == pages[1]
    assert (pages[1].code, tool("html", "runs", "-o", "runs/1.log").code) == (0, 2)
