// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/containerd/nri/pkg/api"

	"cbmm/kubernetes/internal/testkit"
)

// fixture is a plugin whose profiles and cgroups are in a temporary directory.
type fixture struct {
	*plugin
	t    *testing.T
	root string
}

func newFixture(t *testing.T) fixture {
	f := fixture{t: t, root: t.TempDir()}
	f.write("presets/auto.csv", "preset")
	f.write("report", `{"mode": "on"}`)
	t.Setenv("CBMM_REPORT", f.path("report"))

	log, err := os.Create(f.path("log"))
	testkit.Must(t, err)
	t.Cleanup(func() { log.Close() })
	f.plugin = newPlugin(slog.New(slog.NewTextHandler(log, nil)), "testdata/cbmm",
		profileDirectories{f.path("profiles"), f.path("presets")}, f.path("cgroups"))
	return f
}

func (f fixture) path(name string) string {
	return filepath.Join(f.root, name)
}

func (f fixture) write(name, text string) {
	testkit.WriteFile(f.t, f.path(name), text)
}

// pod makes a pod with one running container "app", whose cgroup has the pod's name.
func (f fixture) pod(name, profile string) (*api.PodSandbox, *api.Container) {
	f.write("cgroups/"+name+"/memory.stat", "")
	f.write("cgroups/"+name+"/memory.mm_profile", "")
	pod := &api.PodSandbox{Id: name, Name: name, Namespace: "shop", Annotations: map[string]string{annotation: profile}}
	return pod, &api.Container{
		Id: name + "-app", PodSandboxId: name, Name: "app", State: api.ContainerState_CONTAINER_RUNNING,
		Linux: &api.LinuxContainer{CgroupsPath: "/" + name},
	}
}

func (f fixture) start(pod *api.PodSandbox, c *api.Container) {
	f.t.Helper()
	testkit.Must(f.t, f.StartContainer(f.t.Context(), pod, c))
}

func (f fixture) stop(pod *api.PodSandbox, c *api.Container) {
	f.t.Helper()
	_, err := f.StopContainer(f.t.Context(), pod, c)
	testkit.Must(f.t, err)
}

// startSlowly returns with the load held, until finishSlowLoad.
func (f fixture) startSlowly(name string) (*api.PodSandbox, *api.Container) {
	f.t.Helper()
	f.write("profiles/slow.csv", "slow")
	ctx, cancel := context.WithTimeout(f.t.Context(), 10*time.Millisecond)
	defer cancel()
	pod, c := f.pod(name, "slow")
	testkit.Must(f.t, f.StartContainer(ctx, pod, c))
	return pod, c
}

func (f fixture) finishSlowLoad(name string) {
	f.write("cgroups/"+name+"/go-on", "")
	f.loading.Wait()
}

func (f fixture) expectProfile(cgroup, want string) {
	f.t.Helper()
	if got := testkit.ReadFile(f.path("cgroups/" + cgroup + "/memory.mm_profile")); got != want {
		f.t.Errorf("%s has the profile %q, not %q", cgroup, got, want)
	}
}

func (f fixture) get(path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	newServer(f.plugin).Handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

func (f fixture) scrape() testkit.Metrics {
	f.t.Helper()
	return testkit.ParseMetrics(f.t, f.get("/metrics").Body.String())
}

// expectLoads waits for every load, and checks the count of every result.
func (f fixture) expectLoads(want map[result]float64) {
	f.t.Helper()
	f.loading.Wait()
	metrics := f.scrape()
	for _, each := range allResults {
		metrics.Expect(f.t, testkit.Loads(string(each)), want[each])
	}
}
