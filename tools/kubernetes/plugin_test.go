// SPDX-License-Identifier: GPL-2.0

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/containerd/nri/pkg/api"

	"cbmm/kubernetes/internal/testkit"
)

func TestProfileIsThereWhenTheStartReturns(t *testing.T) {
	f := newFixture(t)
	pod, c := f.pod("web", "auto")
	f.start(pod, c)
	f.expectProfile("web", "preset")

	testkit.Must(t, f.PostStartContainer(t.Context(), pod, c))
	f.expectLoads(map[result]float64{loaded: 1})
}

func TestPodWithoutAnnotationIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	pod, c := f.pod("web", "")
	pod.Annotations = nil
	f.start(pod, c)
	f.start(nil, nil)
	f.expectProfile("web", "")
	f.scrape().ExpectNone(t, "cbmm_container_")
}

func TestFailureIsLoggedAndCountedButNotReturned(t *testing.T) {
	for _, each := range []struct{ result, profile, missing, cause string }{
		{"bad-name", "../presets/auto", "", "must be a name"},
		{"unknown-profile", "absent", "", "no absent.csv in"},
		{"refused", "bad", "", "bad.csv:1: unknown action"},
		{"no-cgroup", "auto", "memory.stat", "no cgroup v2"},
		{"no-cbmm", "auto", "memory.mm_profile", "the kernel has no CBMM"},
	} {
		t.Run(each.result, func(t *testing.T) {
			f := newFixture(t)
			f.write("profiles/bad.csv", "bad")
			pod, c := f.pod("web", each.profile)
			if each.missing != "" {
				testkit.Must(t, os.Remove(f.path("cgroups/web/"+each.missing)))
			}
			f.start(pod, c)

			f.expectProfile("web", "")
			if log := testkit.ReadFile(f.path("log")); !strings.Contains(log, each.cause) {
				t.Errorf("the log lacks %q: %s", each.cause, log)
			}
			metrics := f.scrape()
			metrics.Expect(t, testkit.Loads(each.result), 1)
			metrics.Expect(t, `cbmm_container_unprofiled{cause="`+each.result+`",container="app",namespace="shop",pod="web"}`, 1)
			metrics.ExpectNone(t, "profile=")
		})
	}
}

func TestMissingCommandStopsNoContainer(t *testing.T) {
	f := newFixture(t)
	f.loader.command = "testdata/absent"
	f.start(f.pod("web", "auto"))
	metrics := f.scrape()
	metrics.Expect(t, testkit.Loads("refused"), 1)
	metrics.Expect(t, `cbmm_nri_mode{mode="unknown"}`, 1)
}

func TestWarningIsCounted(t *testing.T) {
	f := newFixture(t)
	f.write("profiles/mine.csv", "overruled")
	f.start(f.pod("web", "mine"))
	f.expectProfile("web", "overruled")
	f.scrape().Expect(t, "cbmm_nri_load_warnings_total", 1)
}

func TestSlowLoadLetsTheContainerStartAndThenEnds(t *testing.T) {
	f := newFixture(t)
	f.startSlowly("web")
	f.expectProfile("web", "")

	f.finishSlowLoad("web")
	f.expectLoads(map[result]float64{late: 1})
	f.expectProfile("web", "slow\n")
}

func TestLoadThatSpansAReconnectionCountsOnce(t *testing.T) {
	f := newFixture(t)
	pod, c := f.startSlowly("web")
	_, err := f.Synchronize(t.Context(), []*api.PodSandbox{pod}, []*api.Container{c})
	testkit.Must(t, err)

	f.finishSlowLoad("web")
	f.expectLoads(map[result]float64{late: 1})
	f.scrape().Expect(t, `cbmm_container_faults_avoided{container="app",namespace="shop",pod="web",profile="slow"}`, 0)
}

func TestContainerThatEndsBeforeItsLoadIsNoFailure(t *testing.T) {
	f := newFixture(t)
	f.write("profiles/slow.csv", "slow")
	firstPod, first := f.pod("first", "slow")
	secondPod, second := f.pod("second", "auto")
	_, err := f.Synchronize(t.Context(), []*api.PodSandbox{firstPod, secondPod}, []*api.Container{first, second})
	testkit.Must(t, err)
	testkit.Must(t, os.RemoveAll(f.path("cgroups/second")))
	f.stop(secondPod, second)

	f.finishSlowLoad("first")
	f.expectLoads(map[result]float64{late: 1})
}

// containerd reports an exit from another thread than the start.
func TestStopMayComeBeforePostStart(t *testing.T) {
	f := newFixture(t)
	pod, c := f.pod("init", "auto")
	f.start(pod, c)
	testkit.Must(t, os.RemoveAll(f.path("cgroups/init")))
	f.stop(pod, c)
	testkit.Must(t, f.PostStartContainer(t.Context(), pod, c))

	f.expectLoads(map[result]float64{loaded: 1})
	f.scrape().ExpectNone(t, "cbmm_container_")
}

func TestAnnotationCannotForgeOrFloodTheLog(t *testing.T) {
	f := newFixture(t)
	f.start(f.pod("web", "a result=loaded\nlevel=INFO \x1b[2J"+strings.Repeat("a", 200<<10)))
	log := testkit.ReadFile(f.path("log"))
	if strings.Count(log, "\n") != 1 || len(log) > 1024 ||
		!strings.Contains(log, `profile="a result=loaded\nlevel=INFO \x1b[2Jaaa`) {
		t.Errorf("the log is %.2000q", log)
	}
}

func TestSynchronizePicksUpRunningContainers(t *testing.T) {
	f := newFixture(t)
	f.start(f.pod("gone", "auto"))
	var pods []*api.PodSandbox
	var all []*api.Container
	for _, each := range [][2]string{{"stopped", "auto"}, {"old", "deleted"}, {"refusal", "auto"}, {"new", "auto"}} {
		pod, c := f.pod(each[0], each[1])
		pods, all = append(pods, pod), append(all, c)
	}
	all[0].State = api.ContainerState_CONTAINER_STOPPED
	f.write("cgroups/old/memory.mm_profile", "earlier")
	f.write("cgroups/refusal/memory.mm_profile", "# last load refused: line 1\n")

	_, err := f.Synchronize(t.Context(), pods, all)
	testkit.Must(t, err)
	f.expectLoads(map[result]float64{loaded: 1, kept: 1, late: 2})
	f.expectProfile("stopped", "")
	f.expectProfile("old", "earlier")
	f.expectProfile("refusal", "preset")
	f.expectProfile("new", "preset")
	f.scrape().ExpectNone(t, `pod="gone"`)
}

func TestContainerWhoseStartWasMissedIsPickedUp(t *testing.T) {
	f := newFixture(t)
	pod, c := f.pod("web", "auto")
	testkit.Must(t, f.PostStartContainer(t.Context(), pod, c))
	f.expectLoads(map[result]float64{late: 1})
	f.expectProfile("web", "preset")
}
