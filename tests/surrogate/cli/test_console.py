import json
import logging
import os
import re
import sys
from contextlib import suppress

import pytest

from openfoam_io.runtime.messages import Progress
from surrogate.cli import console
from surrogate.cli.console import Console

MARKUP = "runs/[/b]{0}:smile:"


def report(out, count, task="cases"):
    for done in range(1, count + 1):
        out.progress(Progress(f"{task} {done}", task, done / count))


@pytest.mark.parametrize("count", range(1, 21))
def test_a_log_shows_each_of_a_few_cases(capsys, count):
    report(Console(True, False), count)
    assert len(capsys.readouterr().err.splitlines()) == count


def test_a_log_thins_each_task_but_no_event(capsys):
    out = Console(True, False)
    report(out, 1000, "read")
    out.warn(["same"] * 30)
    report(out, 3600, "step")
    lines = capsys.readouterr().err.splitlines()
    assert lines[:21] == ["read 1", *(f"read {done}" for done in range(50, 1001, 50))]
    assert (lines.count("warning: same"), len(lines), lines[-1]) == (30, 72, "step 3600")


def test_a_log_is_never_silent_for_long(capsys, monkeypatch):
    out = Console(True, False)
    for second in range(1000):
        monkeypatch.setattr(console.time, "monotonic", lambda second=second: second)
        out.progress(Progress(str(second), "slow", second / 1e6))
    assert capsys.readouterr().err.split() == ["0", "300", "600", "900"]


def test_only_rank_0_speaks(capsys):
    report(out := Console(False, False), 3)
    out.warn(["odd"])
    out.result({}, "done")
    assert capsys.readouterr() == ("", "")


def on_a_terminal(monkeypatch, work, term="xterm"):
    """All that `work` sends to standard error, where that is a pseudo-terminal."""
    reader, writer = os.openpty()
    with open(writer, "w", encoding="utf-8") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        patch.setattr(os, "environ", {"TERM": term, "COLUMNS": "60"})
        work()
    sent = b""
    with suppress(OSError):
        while chunk := os.read(reader, 4096):
            sent += chunk
    os.close(reader)
    return sent.decode()


def screen(sent):
    """The lines that stay on the screen. A bar is redrawn by moving up and erasing a line."""
    lines, row = [""], 0
    for piece in re.split(r"(\x1b\[[\d;?]*[a-zA-Z]|[\r\n])", sent):
        if piece == "\n":
            lines.append("")
            row += 1
        elif piece == "\x1b[1A":
            row -= 1
        elif piece == "\x1b[2K":
            lines[row] = ""
        elif not piece.startswith(("\x1b", "\r")):
            lines[row] += piece
    return "\n".join(lines).rstrip().splitlines()


def test_a_bar_leaves_whole_warnings_and_clean_json(capsys, monkeypatch):
    long = "a warning that is wider than the terminal, " * 2 + "and is not broken"

    def work():
        out = Console(True, True)
        out.progress(Progress(MARKUP, "cases", 0.25))
        out.warn([long], MARKUP)
        logging.lastResort.handle(logging.makeLogRecord({"msg": MARKUP, "levelno": 30}))
        out.progress(Progress("training: step 1", "training", 0.5))
        out.result({"case": MARKUP}, "for a person")

    sent = on_a_terminal(monkeypatch, work)
    assert re.search(rf"cases .*━.*0:00:00.* {re.escape(MARKUP)}", sent)
    assert re.search(r"training .*━.* step 1", sent)
    assert "training:" not in sent
    assert screen(sent) == [f"warning: {MARKUP}: {long}", MARKUP]
    assert sent.count("\x1b[?25l") == sent.count("\x1b[?25h")
    assert json.loads(capsys.readouterr().out) == {"case": MARKUP}


def test_a_dumb_terminal_gets_a_log(monkeypatch):
    sent = on_a_terminal(monkeypatch, lambda: report(Console(True, False), 2), "dumb")
    assert sent == "cases 1\r\ncases 2\r\n"
