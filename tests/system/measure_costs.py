"""Measures what docs/deployment.md sizes a site by, with PostgreSQL and Redis: measure_costs.py SET"""

import contextlib
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from conftest import palms_of
from harness import run
from servers import PostgreSQL, Redis
from site_fixture import Site

CALLS, A_SECOND, BURST = 1000, 50, 160


def cpu_seconds(pid):
    """With that of its children, past and present."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        ticks = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:15]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def show_cpu(title, pids, call, probes):
    before, started = {name: cpu_seconds(pid) for name, pid in pids.items()}, time.monotonic()
    for number in range(CALLS):
        time.sleep(max(0, started + number / A_SECOND - time.monotonic()))
        call(*probes[number % len(probes)])
    costs = {name: round(1000 * (cpu_seconds(pid) - before[name]) / CALLS, 2) for name, pid in pids.items()}
    print(f"CPU ms for {title}: {costs}")


def show_memory(title, site):
    statuses = {name: Path(f"/proc/{process.pid}/status").read_text() for name, process in site.processes.items()}
    peaks = {name: int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024 for name, status in statuses.items()}
    print(f"Peak resident MiB {title}: {peaks}")


def stored_bytes(site, *tables):
    return sum(int(site.sql(f"SELECT pg_total_relation_size('{table}')")[0][0]) for table in tables)


def milliseconds_in_transactions(site):
    return float(site.sql("SELECT SUM(active_time + idle_in_transaction_time) FROM pg_stat_database")[0][0])


def measure(site, palms, pids, redis):
    palms = [palm for palm in palms if site.admin.enrol(palm.name, palm.enrol).HasField("palm")]
    probes = [(palm.name, file) for palm in palms for file in palm.probes]
    probes = [probe for probe in probes if site.admin.verify(*probe).accepted]
    print(f"{len(palms)} palms, {sum(len(palm.enrol) for palm in palms)} samples, {len(probes)} accepted probes")
    print(
        "Store bytes a palm:", stored_bytes(site, "subjects", "palms", "samples", "vectors", "templates") // len(palms)
    )
    print("Redis bytes a palm:", int(redis.ask("memory", "usage", redis.ask("randomkey"))))
    before, busy = stored_bytes(site, "events"), milliseconds_in_transactions(site)
    show_cpu("a verification", pids, site.admin.verify, probes)
    print(f"Wall ms in transactions for a verification: {(milliseconds_in_transactions(site) - busy) / CALLS:.1f}")
    show_cpu("an identification", pids, lambda _, file: site.admin.identify(file), probes)
    print("Store bytes an event:", (stored_bytes(site, "events") - before) // (2 * CALLS))
    show_memory(f"at {A_SECOND} a second", site)

    def try_once(number):
        with contextlib.suppress(grpc.RpcError):
            site.admin.verify(*probes[number % len(probes)])

    with ThreadPoolExecutor(BURST) as callers:
        list(callers.map(try_once, range(CALLS)))
    show_memory(f"with {BURST} callers at once", site)


def main(palm_set):
    with contextlib.ExitStack() as stack:
        folder, database, redis = Path(stack.enter_context(tempfile.TemporaryDirectory())), PostgreSQL(), Redis()
        stack.callback(database.close)
        stack.callback(redis.stop)
        (folder / "live").symlink_to(palm_set / "enrol")
        run("train", "liveness", folder, "--preset", "quick", "--out", folder / "model")
        options = "--redis", redis.address, "--no-lockout"
        site = Site(folder / "site", *options, liveness=folder / "model", store=database.new_database())
        stack.callback(site.stop)
        processes = {**site.start().processes, "postgresql": database.process, "redis": redis.process}
        measure(site, palms_of(palm_set), {name: process.pid for name, process in processes.items()}, redis)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
