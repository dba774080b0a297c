"""What every part of the benchmark needs: the peers' environments, public data, and tables of ratios."""

import os
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
# On the disk, since /tmp may be memory and journals are to be timed with their fsync.
SCRATCH = HERE.parent / "build"


def peers(name):
    """The Python of an environment that holds peers-NAME.txt, which is installed on first use."""
    subprocess.check_call(["make", "-s", "-C", HERE.parent, f".venv-peers-{name}/installed"], stdout=sys.stderr)
    return HERE.parent / f".venv-peers-{name}" / "bin" / "python"


def public_data(path):
    """A file of the public data sets, which are not ours to hand out. NAISHO_DATA names their folder."""
    found = Path(os.environ.get("NAISHO_DATA", HERE.parents[1] / "shared" / "data")) / path
    if not found.exists():
        raise FileNotFoundError(f"{path} is not in the folder that NAISHO_DATA names")
    return found


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = [
            "" if c is None else f"{c:,.{0 if c >= 100 else 1 if c >= 10 else 2}f}" if isinstance(c, float) else c
            for c in row
        ]
        print("| " + " | ".join(map(str, cells + [""] * (len(header) - len(cells)))) + " |", flush=True)


def output_of(*command, environment=None, one_core=False):
    print("running", *(Path(str(part)).name for part in command[1:]), file=sys.stderr)
    pin = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if one_core else None
    return subprocess.check_output(list(map(str, command)), env=os.environ | (environment or {}), preexec_fn=pin)


def watch_memory(scenario, out):
    """Run the command. Returns the peak resident MB of its largest host, and of all its processes together."""
    print("running", scenario, file=sys.stderr)
    command, largest, together = [sys.executable, "-m", "naisho", "run", str(scenario), "--out", str(out)], 0, 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            listing = subprocess.check_output(["ps", "-ww", "-eo", "ppid=,rss=,args="], text=True).splitlines()
            sizes = [(int(line.split()[0]), int(line.split()[1])) for line in listing if str(out) in line]
            # The command's own child only starts the hosts.
            largest = max([largest, *(size for parent, size in sizes if parent not in (process.pid, os.getpid()))])
            together = max(together, sum(size for _, size in sizes))
            time.sleep(0.5)
    if process.returncode:
        sys.exit(f"{scenario} failed")
    return largest * 1024 / 1e6, together * 1024 / 1e6


def ratio(theirs, ours, target=None, name=""):
    verdict = "" if target is None else f" (target {target}×{'' if theirs / ours >= target else ', MISSED'})"
    return f"{theirs / ours:.2f}× {name}".rstrip() + verdict
