# SPDX-License-Identifier: GPL-2.0
"""Do profiles of Redis, memcached and xz carry over to another input that is 10% larger?

Runs in a guest under sysfs madvise. Arguments: two texts for xz, then any of the programs' names.
"""

import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from cbmm_profiler.native import cbmm_path
from cbmm_profiler.record.processes import read_status
from cbmm_profiler.record.smaps import resident_bytes
from cbmm_profiler.units import BLOCK, MIB

from .census import dense_blocks, huge_bytes, settle

SOCKET, PROFILE = Path("/tmp/server.socket"), Path("/tmp/recorded.csv")
THP_SETTING = Path("/sys/kernel/mm/transparent_hugepage/enabled")
CACHE_BYTES, TEXT_BYTES = 200 * MIB, 18 * MIB
VALUE_BYTES = (500, 6000)
BATCH = 500
LARGER = 1.1
QUIET_S = 12


class Program(NamedTuple):
    command: str
    # Takes the program's standard input, and whether to use the second, larger input.
    feed: Callable[[IO[bytes], bool], None]


def fill_cache(larger: bool, store: bytes, fetch: bytes, barrier: bytes, reply: bytes) -> None:
    """Store values of random sizes, and read some back."""
    while not SOCKET.exists():
        time.sleep(0.2)
    time.sleep(0.5)
    choose = random.Random(larger)
    keys = round(CACHE_BYTES * (LARGER if larger else 1) / (sum(VALUE_BYTES) / 2))
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(str(SOCKET))
        for first in range(0, keys, BATCH):
            requests = []
            for key in range(first, first + BATCH):
                size = choose.randrange(*VALUE_BYTES)
                requests.append(store % (key, size, b"v" * size))
            requests += [fetch % choose.randrange(first + BATCH) for _ in range(BATCH // 10)]
            server.sendall(b"".join(requests) + barrier)
            tail = b""
            while reply not in tail:
                received = server.recv(MIB)
                assert received, "the server closed the connection"
                tail = tail[-len(reply) :] + received


def feed_redis(_: IO[bytes], larger: bool) -> None:
    store = b"*3\r\n$3\r\nSET\r\n$8\r\n%08d\r\n$%d\r\n%b\r\n"
    fill_cache(larger, store, b"GET %08d\r\n", b"PING\r\n", b"+PONG")


def feed_memcached(_: IO[bytes], larger: bool) -> None:
    store = b"set %08d 0 0 %d noreply\r\n%b\r\n"
    fill_cache(larger, store, b"get %08d\r\n", b"version\r\n", b"VERSION")


def feed_xz(stdin: IO[bytes], larger: bool) -> None:
    with Path(sys.argv[1 + larger]).open("rb") as text:
        stdin.write(text.read(round(TEXT_BYTES * (LARGER if larger else 1))))
    stdin.flush()


PROGRAMS = {
    "redis": Program(
        f"redis-server --port 0 --unixsocket {SOCKET} --disable-thp no --save", feed_redis
    ),
    "memcached": Program(f"memcached -u root -m 1024 -s {SOCKET}", feed_memcached),
    # The tables of xz -9, with a shallow search so that an emulator gets through them.
    "xz": Program("xz -T1 --lzma2=preset=9,mode=fast,nice=8,depth=1", feed_xz),
}


@contextmanager
def fed(program: Program, launcher: list[str], larger: bool) -> Iterator[int]:
    SOCKET.unlink(missing_ok=True)
    command = launcher + program.command.split()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        try:
            program.feed(process.stdin, larger)
            yield process.pid
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()


def cpu_tenths(pid: int) -> int:
    status = read_status(pid)
    assert status
    return status.user_ns // 10**8


def validate(name: str, program: Program) -> bool:
    with fed(program, [cbmm_path(), "record", "--interval", "2", "-o", str(PROFILE), "--"], False):
        pass
    print(PROFILE.read_text(), flush=True)

    THP_SETTING.write_text("never")
    with fed(program, [], True) as pid:
        settle(lambda: cpu_tenths(pid), 1)
        dense, base_resident = dense_blocks(pid), resident_bytes(pid)

    THP_SETTING.write_text("madvise")
    with fed(program, [cbmm_path(), "run", str(PROFILE), "--"], True) as pid:
        settle(lambda: huge_bytes(pid), QUIET_S)
        huge, resident = huge_bytes(pid) // BLOCK, resident_bytes(pid)
        left = dense_blocks(pid) - huge
        print(Path(f"/proc/{pid}/mm_decisions").read_text())

    growth = resident / base_resident - 1
    print(
        f"{name}: never {base_resident / MIB:.1f} MiB, {dense} dense blocks; with the profile"
        f" {resident / MIB:.1f} MiB ({growth:+.1%}), {huge} huge ({huge / dense:.0%}),"
        f" {left} dense but not huge\n",
        flush=True,
    )
    return min(huge, dense - left) >= 0.9 * dense and growth <= 0.05


if __name__ == "__main__":
    passed = [validate(name, PROGRAMS[name]) for name in sys.argv[3:] or PROGRAMS]
    sys.exit(not all(passed))
