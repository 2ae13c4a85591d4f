# SPDX-License-Identifier: GPL-2.0
"""Boot a disk in QEMU, with no network device, until the guest reboots."""

import subprocess
import tarfile
from pathlib import Path

TIMEOUT_S = 3600
QEMU = [
    *("qemu-system-x86_64", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"),
    # As in scripts/vm, which says why
    *("-accel", "tcg", "-cpu", "max,-erms,-la57,-cx16", "-m", "1024"),
]
# For decisions, since costs are learned in real time. Idle time must not be skipped,
# or systemd's time-outs would expire while the host reads the disk.
INSTRUCTION_CLOCK = ["-icount", "shift=0,sleep=on"]


def boot(directory: Path, parent: Path, files: dict[str, Path], options: list[str]) -> str | None:
    """Boot from a copy of the disk `parent`, with `files` for guest/rehearsal.service.

    Leave `disk`, `console` and `output` in `directory`. Return what went wrong, if anything.
    """
    with tarfile.open(directory / "files.tar", "w", dereference=True) as archive:
        for name, path in files.items():
            archive.add(path, name)
    backing = ["-b", f"../{parent.parent.name}/{parent.name}", "-F", "qcow2"]
    subprocess.run(["qemu-img", "create", "-qf", "qcow2", *backing, directory / "disk"], check=True)

    devices = [
        *("-drive", "file=disk,format=qcow2,if=virtio,cache=unsafe"),
        *("-drive", "file=files.tar,format=raw,if=virtio,readonly=on"),
        *("-serial", "file:console", "-serial", "file:output"),
    ]
    try:
        # However we end, QEMU must not live on.
        status = subprocess.call(
            ["setpriv", "--pdeathsig", "KILL", *QEMU, *devices, *options],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            timeout=TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        return f"the guest did not reboot within {TIMEOUT_S} s"
    return f"QEMU exited with status {status}" if status else None
