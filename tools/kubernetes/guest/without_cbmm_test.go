// SPDX-License-Identifier: GPL-2.0

//go:build guest

package guest

import (
	"testing"

	"cbmm/kubernetes/internal/testkit"
)

// runIgnoredPods asks for the opposite of each setting, and expects the setting's pages.
func runIgnoredPods(t *testing.T) plugin {
	prepareNode(t, "madvise")
	p := runPlugin(t)
	runWorkload(t, "auto", profile("auto")).expectStock("madvise")
	prepareNode(t, "always")
	runWorkload(t, "base", profile("no-huge")).expectStock("always")
	return p
}

func TestOffPodsRunAsOnStock(t *testing.T) {
	p := runIgnoredPods(t)
	p.awaitLog("may be overruled")
	metrics := p.scrape()
	metrics.Expect(t, "cbmm_nri_load_warnings_total", 2)
	metrics.Expect(t, `cbmm_nri_mode{mode="off"}`, 1)
}

func TestAbsentPodsRunAsOnStock(t *testing.T) {
	p := runIgnoredPods(t)
	p.awaitLog("the kernel has no CBMM")
	p.scrape().Expect(t, testkit.Loads("no-cbmm"), 2)
}
