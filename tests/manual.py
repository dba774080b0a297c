"""The code blocks of the docs, and a way to run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / page).read_text(), re.DOTALL | re.MULTILINE)


def run(folder, *command):
    environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "NAISHO": str(PROJECT)}
    finished = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
