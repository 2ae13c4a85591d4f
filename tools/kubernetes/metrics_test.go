// SPDX-License-Identifier: GPL-2.0

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"cbmm/kubernetes/internal/testkit"
)

const (
	webLabels = `{container="app",namespace="shop",pod="web",profile="auto"}`
	// As from another cgroup namespace: no process has a cgroup, and no cgroup a size.
	twoCgroups = `{"mode": "shadow", "cgroups": [
		{"cgroup": "/web", "hot": 0, "faults_avoided": 5, "stalls_avoided": 6,
		 "background_ns": 500000000, "estimated_saved_ns": -250000000},
		{"cgroup": "/web2", "faults_avoided": 1000}],
	"processes": [
		{"pid": 1, "cgroup": null, "governed": 1, "miss": null,
		 "resident": 50, "huge": 40, "hot": 30, "hot_huge": 20, "memory_added": 10,
		 "shared_resident": 90, "shared_huge": 80, "shared_hot": 70, "shared_hot_huge": 60},
		{"pid": 2, "cgroup": null, "governed": 0, "miss": "exe",
		 "resident": 5, "huge": 4, "hot": 3, "hot_huge": 2, "memory_added": 1,
		 "shared_resident": 89, "shared_huge": 88, "shared_hot": 87, "shared_hot_huge": 86},
		{"pid": 3, "cgroup": null, "governed": 1, "resident": 1000, "shared_resident": 1000}]}`
)

func newReportingFixture(t *testing.T) fixture {
	f := newFixture(t)
	f.write("report", twoCgroups)
	f.start(f.pod("web", "auto"))
	return f
}

func TestGainsAreThoseOfTheContainer(t *testing.T) {
	f := newReportingFixture(t)
	f.write("cgroups/web/cgroup.procs", "1\n")
	f.write("cgroups/web/below/cgroup.procs", "2\n")

	metrics := f.scrape()
	metrics.Expect(t, `cbmm_nri_mode{mode="shadow"}`, 1)
	for name, want := range map[string]float64{
		"faults_avoided": 5, "stalls_avoided_total": 6, "background_seconds_total": 0.5,
		"estimated_saved_seconds": -0.25, "resident_bytes": 55, "huge_bytes": 44, "hot_bytes": 33,
		"hot_huge_bytes": 22, "added_bytes": 11, "governed_processes": 1, "missed_processes": 1,
	} {
		metrics.Expect(t, "cbmm_container_"+name+webLabels, want)
	}
}

func TestSharedMemoryIsThatOfTheProcessThatMapsTheMost(t *testing.T) {
	f := newReportingFixture(t)
	f.write("cgroups/web/cgroup.procs", "1\n2\n")

	metrics := f.scrape()
	for name, want := range map[string]float64{"resident": 90, "huge": 80, "hot": 70, "hot_huge": 60} {
		metrics.Expect(t, "cbmm_container_shared_"+name+"_bytes"+webLabels, want)
	}
}

func TestSizesOfUnseenProcessesAreAbsentNotZero(t *testing.T) {
	f := newReportingFixture(t)
	f.write("cgroups/web/cgroup.procs", "0\n")
	metrics := f.scrape()
	metrics.Expect(t, "cbmm_container_faults_avoided"+webLabels, 5)
	metrics.ExpectNone(t, "_bytes")
}

func TestPodsOfOneNameShareASeries(t *testing.T) {
	f := newReportingFixture(t)
	pod, c := f.pod("web2", "auto")
	pod.Name = "web"
	f.start(pod, c)
	f.write("cgroups/web/cgroup.procs", "1\n")
	f.write("cgroups/web2/cgroup.procs", "3\n")

	metrics := f.scrape()
	metrics.Expect(t, "cbmm_container_faults_avoided"+webLabels, 1005)
	metrics.Expect(t, "cbmm_container_shared_resident_bytes"+webLabels, 1090)
}

func TestSeriesEndWithTheContainer(t *testing.T) {
	f := newFixture(t)
	pod, stopped := f.pod("stopped", "auto")
	f.start(pod, stopped)
	f.stop(pod, stopped)

	pod, removed := f.pod("removed", "absent")
	f.start(pod, removed)
	testkit.Must(t, f.RemoveContainer(t.Context(), pod, removed))
	f.scrape().ExpectNone(t, "cbmm_container_")
}

func TestNameCannotForgeALabel(t *testing.T) {
	f := newFixture(t)
	pod, c := f.pod("web", "auto")
	pod.Name = "a\",b=\"c\n\xff"
	f.start(pod, c)
	f.scrape().Expect(t, `cbmm_container_faults_avoided{container="app",namespace="shop",pod="a\",b=\"c\n?",profile="auto"}`, 0)
}

func TestGarbledReportLeavesThePluginsOwnMetrics(t *testing.T) {
	f := newReportingFixture(t)
	f.write("report", "{")
	metrics := f.scrape()
	metrics.Expect(t, testkit.Loads("loaded"), 1)
	metrics.Expect(t, `cbmm_nri_mode{mode="unknown"}`, 1)
	metrics.ExpectNone(t, "cbmm_container_")
}

func TestThirdScrapeIsRefused(t *testing.T) {
	f := newFixture(t)
	f.write("report.held", "")
	handler := newServer(f.plugin).Handler
	statuses := make(chan int, 3)
	for range 3 {
		go func() {
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
			statuses <- response.Code
		}()
	}

	first := <-statuses
	testkit.Must(t, os.Remove(f.path("report.held")))
	if got := [...]int{first, <-statuses, <-statuses}; got != [...]int{503, 200, 200} {
		t.Errorf("the statuses are %v", got)
	}
}

func TestReadyOnlyWhenConnected(t *testing.T) {
	f := newFixture(t)
	for connected, want := range map[bool]int{false: 503, true: 200} {
		f.connected.Store(connected)
		if got := f.get("/ready").Code; got != want {
			t.Errorf("connected: %v, status %d", connected, got)
		}
	}
}
