// SPDX-License-Identifier: GPL-2.0

package main

// gain is what `cbmm stat` says of a container.
type gain struct {
	// From the cgroup, so they include processes that have exited
	counts cgroupGain
	// Summed over the processes, but for shared memory
	sizes  processGain
	missed float64
	// False if the plugin lacks the privilege to look at the processes
	hasSizes bool
}

// add goes by cgroup.procs. cbmm's own sums for a cgroup go by /proc/PID/cgroup, and from
// the plugin's cgroup namespace they find no process.
func (g *gain) add(from report, of cgroup) {
	for _, each := range from.Cgroups {
		if each.Name == of.name {
			g.counts.FaultsAvoided += each.FaultsAvoided
			g.counts.StallsAvoided += each.StallsAvoided
			g.counts.BackgroundNs += each.BackgroundNs
			g.counts.SavedNs += each.SavedNs
		}
	}

	pids := of.pids()
	var shared sharedSizes
	for _, each := range from.Processes {
		if !pids[each.Pid] {
			continue
		}
		g.hasSizes = true
		g.sizes.Governed += each.Governed
		g.sizes.Resident += each.Resident
		g.sizes.Huge += each.Huge
		g.sizes.Hot += each.Hot
		g.sizes.HotHuge += each.HotHuge
		g.sizes.Added += each.Added
		if each.Miss != "" {
			g.missed++
		}
		// The processes map the same pages, so as in cbmm the one that maps the most stands for all.
		if each.SharedResident > shared.SharedResident {
			shared = each.sharedSizes
		}
	}
	g.sizes.SharedResident += shared.SharedResident
	g.sizes.SharedHuge += shared.SharedHuge
	g.sizes.SharedHot += shared.SharedHot
	g.sizes.SharedHotHuge += shared.SharedHotHuge
}
