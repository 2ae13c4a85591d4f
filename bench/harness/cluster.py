# SPDX-License-Identifier: GPL-2.0
"""Makes PostgreSQL's cluster, once and on the host, since an emulator would take minutes."""

import os
import pwd
import shutil
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from .machine import BenchError, Machine, need_packages, postgres_home, postgres_servers

# pgbench's scale factor. Each unit is 15 MiB of tables and indexes.
BRANCHES = 15
START_SECONDS = 60


def _start(work: Path, program: str, *arguments: str) -> subprocess.Popen[bytes]:
    """As nobody if we are root, whom PostgreSQL refuses. No PG* variable may redirect it."""
    nobody = None if os.geteuid() else pwd.getpwnam("nobody")
    if nobody:
        os.chown(work, nobody.pw_uid, nobody.pw_gid)
    with (work / "log").open("ab") as log:
        return subprocess.Popen(
            [postgres_home() / "bin" / program, *arguments],
            cwd=work,
            env={"PGDATA": "cluster", "PGHOST": str(work), "PGUSER": "bench", "TZ": "GMT"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            user=nobody.pw_uid if nobody else None,
            group=nobody.pw_gid if nobody else None,
            extra_groups=[] if nobody else None,
        )


def _finish(work: Path, process: subprocess.Popen[bytes]) -> None:
    if process.wait():
        raise BenchError(f"could not make PostgreSQL's cluster\n{(work / 'log').read_text()}")


def _make(work: Path, branches: int) -> None:
    _finish(work, _start(work, "initdb", "--username=bench", "--no-locale", "--no-sync"))
    # Its only socket is in our private directory. The least WAL leaves the least to copy.
    settings = "listen_addresses=", "fsync=off", "wal_level=minimal", "max_wal_senders=0"
    server = _start(work, "postgres", "-k", str(work), *(f"--{each}" for each in settings))
    try:
        limit = time.monotonic() + START_SECONDS
        while _start(work, "pg_isready").wait() and server.poll() is None:
            if time.monotonic() > limit:
                break
            time.sleep(0.1)
        _finish(work, _start(work, "pgbench", "--initialize", f"--scale={branches}", "postgres"))
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()
    _finish(work, server)


def prepare(machine: Machine) -> None:
    # Asking for the package again could stop a server that the host already had.
    if not postgres_servers():
        need_packages("postgresql")
    branches = BRANCHES * machine.scale
    stamp, recipe = machine.cluster / "recipe", f"{postgres_home().name} {branches}\n"
    if stamp.exists() and stamp.read_text() == recipe:
        return
    shutil.rmtree(machine.cluster, ignore_errors=True)
    with TemporaryDirectory(prefix="cbmm-cluster-") as work:
        _make(Path(work), branches)
        shutil.copytree(Path(work, "cluster"), machine.cluster)
    stamp.write_text(recipe)
