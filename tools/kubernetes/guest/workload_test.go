// SPDX-License-Identifier: GPL-2.0

//go:build guest

package guest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"cbmm/kubernetes/internal/testkit"
)

const (
	mib      = 1 << 20
	usualMiB = 64
)

var hugeLine = regexp.MustCompile(`AnonHugePages: +(\d+) kB`)

// workload is a container of tests/kubernetes/workload.c.
type workload struct {
	container
	bytes int
}

func profile(name string) map[string]string {
	return map[string]string{"cbmm.profile": name}
}

// runWorkload returns when the memory is filled.
func runWorkload(t *testing.T, name string, annotations map[string]string) workload {
	t.Helper()
	return runPod(t, name, annotations, cri.NamespaceMode_CONTAINER).startWorkload("app", usualMiB, 0)
}

func (p pod) startWorkload(name string, sizeMiB int, limitMiB int64) workload {
	p.t.Helper()
	w := workload{bytes: sizeMiB * mib, container: p.start(&cri.ContainerConfig{
		Metadata: &cri.ContainerMetadata{Name: name},
		Image:    &cri.ImageSpec{Image: workloadImage},
		Args:     []string{strconv.Itoa(sizeMiB)},
		Linux: &cri.LinuxContainerConfig{
			Resources: &cri.LinuxContainerResources{MemoryLimitInBytes: limitMiB * mib},
			// Not root, whose processes the plugin could read with less privilege
			SecurityContext: &cri.LinuxContainerSecurityContext{RunAsUser: &cri.Int64Value{Value: 1000}},
		},
	})}
	w.await("the fill", func() bool { return w.fills() > 0 })
	return w
}

func (w workload) fills() int {
	return strings.Count(w.log(), "filled")
}

// refill has the memory checked and replaced, so that its pages show what governs it now.
func (w workload) refill() {
	w.t.Helper()
	before := w.fills()
	testkit.Must(w.t, syscall.Kill(w.pid, syscall.SIGUSR1))
	w.await("the next fill", func() bool { return w.fills() > before })
}

func (w workload) hugeBytes() int {
	w.t.Helper()
	match := hugeLine.FindStringSubmatch(w.proc("smaps_rollup"))
	if match == nil {
		w.t.Fatalf("%s has exited", w.pod)
	}
	kib, _ := strconv.Atoi(match[1])
	return kib << 10
}

func (w workload) awaitHuge() {
	w.t.Helper()
	w.await("90% in huge pages", func() bool { return w.hugeBytes() >= w.bytes*9/10 })
	w.t.Logf("%s: %d%% huge", w.pod, 100*w.hugeBytes()/w.bytes)
}

func (w workload) expectBasePages() {
	w.t.Helper()
	if huge := w.hugeBytes(); huge != 0 {
		w.t.Errorf("%s has %d bytes in huge pages", w.pod, huge)
	}
}

// expectStock checks for the pages that the setting of transparent huge pages alone gives.
func (w workload) expectStock(hugePages string) {
	w.t.Helper()
	if hugePages == "always" {
		w.awaitHuge()
	} else {
		w.expectBasePages()
	}
}

func (w workload) cgroupFile(name string) string {
	cgroup := strings.TrimSpace(strings.TrimPrefix(w.proc("cgroup"), "0::"))
	return testkit.ReadFile("/sys/fs/cgroup" + cgroup + "/" + name)
}

func (w workload) series(metric, profile string) string {
	return fmt.Sprintf(`cbmm_container_%s{container="app",namespace=%q,pod=%q,profile=%q}`, metric, namespace, w.pod, profile)
}
