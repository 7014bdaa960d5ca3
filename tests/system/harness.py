"""Where the binaries and the real captures are, and how to run a command."""
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VEINGATE_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "veingate"
# Whole data sets take too long under the sanitizers.
OPTIMISED = Path(os.environ.get("VEINGATE_OPTIMISED", BINARY))
DATA = Path(os.environ.get("VEINGATE_DATA", ROOT.parent / "shared" / "data")).resolve()
REFERENCE = DATA.parent / "reference"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no real captures: set VEINGATE_DATA")
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="no reference/ beside VEINGATE_DATA")


def run(*words, expect=0, binary=BINARY, **options):
    """Runs veingate, and checks its exit status unless `expect` is None."""
    done = subprocess.run([binary, *map(str, words)], capture_output=True, text=True, timeout=500, **options)
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    assert expect is None or done.returncode == expect, f"{words}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def run_json(*words, **options):
    return json.loads(run(*words, "--json", **options).stdout)


def tool(name):
    """The program built from tests/tools/NAME.c."""
    return BUILD / "tests" / name


def reference(module):
    """A module of the NumPy reference implementation."""
    sys.path.insert(0, str(REFERENCE))
    try:
        return __import__(module)
    finally:
        sys.path.pop(0)
