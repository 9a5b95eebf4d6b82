"""Chromium, and the programs that read what it prints."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

_FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
# The page goes in a frame, since a headless window cannot be as narrow as a phone. It may run no script of its own.
_FRAME = """<iframe sandbox="allow-same-origin"
style="width: {width}px; height: 800px; border: 0" src="{page}"></iframe>
<script>onload = async () => {{
const view = frames[0], page = view.document, all = selector => [...page.querySelectorAll(selector)];
document.title = JSON.stringify(await (async () => {{ {script} }})());
}}</script>"""


def program(name):
    if not (path := shutil.which(name)):
        pytest.skip(f"{name} is not on the PATH")
    return path


def output_of(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace", timeout=180, check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def chromium(folder, *words):
    command = [program(os.environ.get("TWINVOICE_CHROMIUM", "chromium")), *(f"--{flag}" for flag in _FLAGS.split())]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    return output_of(*command, "--disable-sync", f"--user-data-dir={folder / 'profile'}", *words)


def measured(page, width, script):
    """What `script` returns, given the `page`, its `view`, and `all` to select its elements."""
    (frame := page.with_name("frame.html")).write_text(_FRAME.format(width=width, page=page.as_uri(), script=script))
    flags = "--allow-file-access-from-files", "--virtual-time-budget=5000", "--dump-dom"
    return json.loads(
        html.unescape(re.search(r"<title>(.*)</title>", chromium(page.parent, *flags, frame.as_uri()))[1])
    )
