#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The output for programs, read by real parsers and compared with the kernel's files.
. "$(dirname "$0")/tap.sh"

grants() {
	awk '$1 == "cbmm_fault_grant" { print $2 }' /proc/vmstat
}

stat_json() {
	fill pays.csv
	cbmm stat --json 0.05 2 >json.out
	/usr/bin/python3 -I - "$(grants)" <<'END'
import json, sys
first, second = map(json.loads, open("json.out"))
assert first["counters"]["fault_grant"] == second["counters"]["fault_grant"] == int(sys.argv[1]) >= 7
assert any(line["reason"] == "pays" and line["count"] >= 7 for line in first["reasons"])
assert any(cost["name"] == "zero" and cost["ns"] > 0 for cost in first["costs"])
assert {line["estimate"] for line in first["estimates"]} == {"zero", "collapse", "compact"}
(blocks,) = first["pageblocks"]
assert blocks["total"] == int(open("/sys/kernel/mm/cbmm/node0/pageblocks").read())
assert blocks["total"] > blocks["unmovable"] > blocks["mixed"], blocks
END
}

stat_prometheus() {
	fill pays.csv
	cbmm stat --prometheus >metrics.out
	/usr/bin/python3 -I - "$(grants)" <<'END'
import sys
from prometheus_client.parser import text_fd_to_metric_families
families = list(text_fd_to_metric_families(open("metrics.out")))
assert all(family.type in ("counter", "gauge") for family in families)
samples = [((s.name, *s.labels.values()), s.value) for family in families for s in family.samples]
values = dict(samples)
assert len(values) == len(samples)
assert values["cbmm_decisions_total", "fault", "grant"] == int(sys.argv[1])
assert values["cbmm_reasons_total", "fault", "grant", "pays"] >= 7
assert 0 < values["cbmm_learned_cost_seconds", "0", "zero", "2097152"] < 1
assert 0 < values["cbmm_unmovability_index", "0"] < 1
END
}

why_json() {
	cbmm run pays.csv -- /usr/bin/python3 -I - <<'END'
import json, mmap, os, subprocess
open("/proc/self/comm", "wb").write(b'a"\\\n\x1b =\xff')
memory = mmap.mmap(-1, 16 << 20, mmap.MAP_PRIVATE)
memory[0] = 1
report = json.loads(subprocess.check_output(["cbmm", "why", "--json", str(os.getpid())]))
assert report["name"] == 'a"\\\n\x1b =\\xff', report
row = report["rows"][0]
assert row["bytes"] == 16 << 20 and row["resident"]["by_page_size"] == {"2097152": 2 << 20}, row
(fault,) = (line for line in row["decisions"] if line["point"] == "fault")
assert fault["grant"] == 1 and fault["reasons"][0]["code"] == "pays", fault
assert fault["latest"]["address"] == row["ranges"][0]["start"], fault
assert fault["latest"]["benefit"] == 10**9 > fault["latest"]["cost"] >= fault["latest"]["alloc"] > 0
END
}

# A process's name, and its cgroup's, stay text.
gains_for_programs() {
	odd='/sys/fs/cgroup/a"\b'
	mkdir "$odd"
	cbmm load pays.csv --cgroup "$odd"
	sh -c 'echo 0 >"$0/cgroup.procs"; exec /usr/bin/python3 -I - "$0"' "$odd" <<'END'
import json, mmap, os, subprocess, sys
from prometheus_client.parser import text_string_to_metric_families
open("/proc/self/comm", "w").write('x"} 1\n')
memory = mmap.mmap(-1, 16 << 20, mmap.MAP_PRIVATE)
memory[::4096] = b"x" * 4096
def stat(form):
    return subprocess.check_output(["cbmm", "stat", form, "--cgroup", sys.argv[1]], text=True)
(cgroup,) = json.loads(stat("--json"))["cgroups"]
assert cgroup["cgroup"] == '/a"\\b' and cgroup["hot_huge"] == cgroup["hot"] == 16 << 20, cgroup
samples = [s for family in text_string_to_metric_families(stat("--prometheus")) for s in family.samples]
mine = {s.name: s for s in samples if s.labels.get("pid") == str(os.getpid())}
assert mine["cbmm_process_faults_avoided"].value == 8 * 511, mine
assert mine["cbmm_process_hot_huge_bytes"].labels["cgroup"] == '/a"\\b', mine
assert mine["cbmm_process_hot_bytes"].labels["comm"].startswith('x"} 1'), mine
END
	rmdir "$odd"
}

run_tests stat_json stat_prometheus gains_for_programs why_json
