"""`./run bench`: Veingate beside its baselines, both measured in this run."""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from harness import BINARY, DATA, REFERENCE  # noqa: E402

HANDS, PRINTS = DATA / "casia-hands", DATA / "livdet-biometrika"


def measure(*command, cores=None):
    print(*command[1:], file=sys.stderr)
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))] if cores else []
    done = subprocess.run([*pinned, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def ours(*words, cores=None):
    return measure(BINARY, *words, "--json", cores=cores)


def baseline(folder):
    return measure(sys.executable, REFERENCE / "baseline.py", "time", folder)


def faiss_flat_ms(count):
    import faiss
    import numpy as np

    faiss.omp_set_num_threads(1)
    index, random = faiss.IndexFlatIP(128), np.random.default_rng(1)
    index.add(random.standard_normal((count, 128), np.float32))
    times = []
    for query in random.standard_normal((20, 1, 128), np.float32):
        started = time.perf_counter()
        index.search(query, 10)
        times.append(1000 * (time.perf_counter() - started))
    return np.median(times)


def time_row(work, milliseconds, against):
    return work, f"{milliseconds:.2f} ms", f"{against:.1f} ms", f"{against / milliseconds:.1f}x"


def verification_rows(scratch):
    single = baseline(HANDS)["verify"]
    alone = ours("bench", "verify", HANDS)
    yield time_row("Verify a JPEG, median", alone["p50_ms"], single)
    yield "  p99", f"{alone['p99_ms']:.2f} ms", "", ""
    yield "  of which the durable commit", f"{alone['commit_ms']:.2f} ms", "", ""
    for cores in 1, 2:
        rate = ours("bench", "verify", HANDS, "--callers", 8, "--calls", 2000, cores=cores)["per_second"]
        theirs = cores * 1000 / single
        yield f"Verify, saturated on {cores} of the cores", f"{rate:.0f}/s", f"{theirs:.0f}/s", f"{rate / theirs:.1f}x"
    paced = ours("bench", "verify", HANDS, "--callers", 32, "--rate", rate / 2)
    yield "  p99 when sent at half that rate", f"{paced['p99_ms']:.2f} ms", "", ""
    ours("simulate", scratch / "large", "--people", 20, "--size", "1280x960")
    raw = ours("bench", "verify", scratch / "large", "--raw", "--calls", 300)
    yield "Verify a raw 1280x960 frame, beyond its transport", f"{raw['p50_ms'] - raw['transport_ms']:.2f} ms", "", ""
    yield "  its transport", f"{raw['transport_ms']:.2f} ms", "", ""


def liveness_rows(scratch):
    for kind in "live", "spoof":
        (scratch / "enlarged/train" / kind).mkdir(parents=True)
        for file in sorted((PRINTS / "train" / kind).iterdir())[::20]:
            Image.open(file).resize((1000, 1000), Image.BICUBIC).save(scratch / "enlarged/train" / kind / file.name)
    for work, folder in ("312x372", PRINTS), ("enlarged to 1000x1000", scratch / "enlarged"):
        paper = ours("bench", "liveness", folder, "--preset", "paper")["p50_ms"]
        yield time_row(f"Liveness, paper preset, a print {work}", paper, baseline(folder)["phase_pcanet_frame"])


def search_rows(_):
    yield time_row("Identify among 1,000,000", ours("bench", "identify", 1000000)["p50_ms"], faiss_flat_ms(1000000))


def main():
    if not (HANDS.is_dir() and REFERENCE.is_dir()):
        sys.exit("The benchmark needs the real captures and the reference beside them: set VEINGATE_DATA.")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for part in (verification_rows, liveness_rows, search_rows) for row in part(Path(scratch))]
    for row in [("Work", "Veingate", "Baseline", "Ratio"), ("---",) * 4, *rows]:
        print("| {:<52} | {:>10} | {:>10} | {:>6} |".format(*row))


if __name__ == "__main__":
    main()
