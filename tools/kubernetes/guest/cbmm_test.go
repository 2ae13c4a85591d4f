// SPDX-License-Identifier: GPL-2.0

//go:build guest

package guest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"cbmm/kubernetes/internal/testkit"
)

// Under "madvise" only a profile gives huge pages, and under "always" only a profile withholds them.
func TestOnThreePodsAcrossARestart(t *testing.T) {
	for _, hugePages := range []string{"madvise", "always"} {
		t.Run(hugePages, func(t *testing.T) {
			prepareNode(t, hugePages)
			first := runPlugin(t)
			auto := runWorkload(t, "auto", profile("auto"))
			base := runWorkload(t, "base", profile("no-huge"))
			plain := runWorkload(t, "plain", nil)
			check := func() {
				t.Helper()
				auto.awaitHuge()
				base.expectBasePages()
				plain.expectStock(hugePages)
				if text := plain.proc("mm_profile"); text != "" {
					t.Errorf("the pod without an annotation has the profile %s", text)
				}
			}
			refillAndCheck := func() {
				t.Helper()
				auto.refill()
				base.refill()
				plain.refill()
				check()
			}
			check()
			first.scrape().Expect(t, testkit.Loads("loaded"), 2)

			first.kill()
			refillAndCheck()

			second := runPlugin(t)
			second.awaitLoads("kept", 2)
			refillAndCheck()
			metrics := second.scrape()
			metrics.Expect(t, auto.series("governed_processes", "auto"), 1)
			metrics.Expect(t, base.series("huge_bytes", "no-huge"), 0)
			metrics.ExpectNone(t, `pod="plain"`)
		})
	}
}

func TestOnMetricsAgreeWithThePages(t *testing.T) {
	prepareNode(t, "madvise")
	p := runPlugin(t)
	w := runWorkload(t, "web", profile("auto"))
	w.awaitHuge()

	var metrics testkit.Metrics
	p.await("the huge bytes of smaps", func() bool {
		metrics = p.scrape()
		return metrics[w.series("huge_bytes", "auto")] == float64(w.hugeBytes())
	})
	for _, name := range []string{"resident_bytes", "hot_bytes", "hot_huge_bytes", "faults_avoided"} {
		if metrics[w.series(name, "auto")] <= 0 {
			t.Errorf("%s is not positive, in %v", name, metrics)
		}
	}
	metrics.Expect(t, w.series("missed_processes", "auto"), 0)
	metrics.Expect(t, `cbmm_nri_mode{mode="on"}`, 1)

	w.kill()
	p.await("the end of the series", func() bool {
		_, ok := p.scrape()[w.series("faults_avoided", "auto")]
		return !ok
	})
}

// The profile's rows match only if it was there at the exec and at the mmap.
func TestOnConfigMapProfileForOneContainer(t *testing.T) {
	prepareNode(t, "madvise")
	runPlugin(t)
	pod := runPod(t, "pair", map[string]string{"cbmm.profile/app": "mine"}, cri.NamespaceMode_CONTAINER)
	app, sidecar := pod.startWorkload("app", usualMiB, 0), pod.startWorkload("sidecar", usualMiB, 0)
	app.awaitHuge()
	sidecar.expectBasePages()
}

func TestOnPodOf15MiB(t *testing.T) {
	prepareNode(t, "always")
	runPlugin(t)
	w := runPod(t, "small", profile("auto"), cri.NamespaceMode_CONTAINER).startWorkload("app", 12, 15)
	for range 5 {
		w.refill()
	}
	for _, each := range [][2]string{
		{w.cgroupFile("memory.max"), fmt.Sprintln(15 * mib)},
		{w.cgroupFile("memory.events"), "\noom_kill 0\n"},
		{w.proc("mm_decisions"), "governed=1"},
	} {
		if !strings.Contains(each[0], each[1]) {
			t.Errorf("no %q in %q", each[1], each[0])
		}
	}
	t.Logf("%d%% huge", 100*w.hugeBytes()/w.bytes)
}

func TestOnPodStartsWithAWrongProfile(t *testing.T) {
	prepareNode(t, "madvise")
	p := runPlugin(t)
	for _, each := range []struct{ result, profile, cause string }{
		{"refused", "bad", "bad.csv:1: unknown action"},
		{"unknown-profile", "absent", "no absent.csv in"},
		{"bad-name", "../../../usr/share/cbmm/profiles/throughput", "must be a name"},
	} {
		runWorkload(t, each.result, profile(each.profile)).expectBasePages()
		p.awaitLog(each.cause)
		p.scrape().Expect(t, testkit.Loads(each.result), 1)
	}
}

func TestOnPodStartsWhileThePluginIsDown(t *testing.T) {
	prepareNode(t, "madvise")
	runPlugin(t).kill()
	w := runWorkload(t, "early", profile("auto"))
	w.expectBasePages()

	runPlugin(t).awaitLoads("late", 1)
	w.awaitHuge()
}

func TestOnPluginOutlivesContainerd(t *testing.T) {
	prepareNode(t, "madvise")
	p := runPlugin(t)
	runWorkload(t, "before", profile("auto"))
	killContainerd(t)
	startContainerd(t)

	p.awaitLoads("kept", 1)
	runWorkload(t, "after", profile("auto")).awaitHuge()
}

// So each privilege is needed, and only for these metrics.
func TestOnLessPrivilegeLosesOnlyTheSizes(t *testing.T) {
	for _, without := range []string{"hostPID", "DAC_READ_SEARCH", "SYS_PTRACE", "all"} {
		t.Run(without, func(t *testing.T) {
			prepareNode(t, "madvise")
			spec := daemonSetPod(t)
			spec.HostPID = without != "hostPID" && without != "all"
			capabilities := spec.Containers[0].SecurityContext.Capabilities
			capabilities.Add = slices.DeleteFunc(capabilities.Add, func(c core.Capability) bool {
				return without == string(c) || without == "all"
			})
			p := runPluginAs(t, spec)

			w := runWorkload(t, "web", profile("auto"))
			w.awaitHuge()
			metrics := p.scrape()
			if metrics[w.series("faults_avoided", "auto")] <= 0 {
				t.Errorf("no faults were avoided, in %v", metrics)
			}
			metrics.ExpectNone(t, "_bytes")
		})
	}
}
