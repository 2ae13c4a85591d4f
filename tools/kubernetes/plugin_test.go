// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/containerd/nri/pkg/api"

	"cbmm/kubernetes/internal/testkit"
)

func TestProfileIsThereWhenTheStartReturns(t *testing.T) {
	f := newFixture(t)
	pod, c := f.pod("web", "auto")
	f.start(pod, c)
	f.expectProfile("web", "preset")

	testkit.Must(t, f.PostStartContainer(t.Context(), pod, c))
	f.scrape().Expect(t, testkit.Loads("loaded"), 1)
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
	f.write("profiles/slow.csv", "slow")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	pod, c := f.pod("web", "slow")
	testkit.Must(t, f.StartContainer(ctx, pod, c))
	f.expectProfile("web", "")

	f.write("cgroups/web/go-on", "")
	f.awaitLoads(late, 1)
	f.expectProfile("web", "slow\n")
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
	f.awaitLoads(late, 2)
	f.expectProfile("stopped", "")
	f.expectProfile("old", "earlier")
	f.expectProfile("refusal", "preset")
	f.expectProfile("new", "preset")
	metrics := f.scrape()
	metrics.Expect(t, testkit.Loads("kept"), 1)
	metrics.ExpectNone(t, `pod="gone"`)
}

func TestContainerWhoseStartWasMissedIsPickedUp(t *testing.T) {
	f := newFixture(t)
	pod, c := f.pod("web", "auto")
	testkit.Must(t, f.PostStartContainer(t.Context(), pod, c))
	f.awaitLoads(late, 1)
	f.expectProfile("web", "preset")
}
