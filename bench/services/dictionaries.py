# SPDX-License-Identifier: GPL-2.0
"""Large dictionaries in CPython. The arguments count the requests that load and that read.

A guest has none of the standard library but what is built in.
"""

import sys
from time import monotonic_ns

LOADS_PER_REQUEST = 32
READS_PER_REQUEST = 64
RENEWALS_PER_REQUEST = 2
PAGE = b"x" * 460
# A prime, so that steps of this length visit every user, each far from the last
STRIDE = 1_000_003

pages: dict[int, tuple[int, bytes]] = {}
visits: dict[int, float] = {}


def renew(user: int) -> None:
    pages[user] = user, PAGE + b"."
    visits[user] = 0.0


def load() -> None:
    for user in range(len(pages), len(pages) + LOADS_PER_REQUEST):
        renew(user)


def serve(request: int) -> None:
    users, user = len(pages), request * READS_PER_REQUEST * STRIDE
    for _ in range(READS_PER_REQUEST):
        user = (user + STRIDE) % users
        owner, page = pages[user]
        if owner != user or not page:
            sys.exit(f"user {user} has another's page")
        visits[user] += 1.0
    for step in range(RENEWALS_PER_REQUEST):
        renew((user + step * STRIDE) % users)


def main() -> None:
    loads, serves = map(int, sys.argv[1:])
    took = [0] * (loads + serves)
    for request in range(len(took)):
        start = monotonic_ns()
        if request < loads:
            load()
        else:
            serve(request)
        took[request] = monotonic_ns() - start

    print(f"fill_ns={sum(took[:loads])}")
    took.sort()
    last = len(took) - 1
    for key, thousandths in ("p50", 500), ("p999", 999), ("worst", 1000):
        print(f"request_{key}_ns={took[last * thousandths // 1000]}")


if __name__ == "__main__":
    main()
