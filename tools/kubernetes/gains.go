// SPDX-License-Identifier: GPL-2.0

package main

// gain is what `cbmm stat` says of a container.
type gain struct {
	// From the cgroup, so they include processes that have exited
	counts cgroupGain
	// Summed over the processes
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
	}
}
