// SPDX-License-Identifier: GPL-2.0

//go:build guest

package guest

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"cbmm/kubernetes/internal/testkit"
)

const namespace = "shop"

var podCount int

type pod struct {
	t      *testing.T
	id     string
	config *cri.PodSandboxConfig
}

type container struct {
	t       *testing.T
	id, pod string
	pid     int
	logPath string
}

// runPod puts the pod on the node's network, since the guest has only loopback. It ends with the test.
func runPod(t *testing.T, name string, annotations map[string]string, pids cri.NamespaceMode) pod {
	t.Helper()
	podCount++
	parent := fmt.Sprintf("/kubepods/burstable/pod%d", podCount)
	if *driver == "systemd" {
		parent = fmt.Sprintf("/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod%d.slice", podCount)
	}
	config := &cri.PodSandboxConfig{
		Metadata:     &cri.PodSandboxMetadata{Name: name, Namespace: namespace, Uid: fmt.Sprint(podCount)},
		Annotations:  annotations,
		LogDirectory: t.TempDir(),
		Linux: &cri.LinuxPodSandboxConfig{
			CgroupParent: parent,
			SecurityContext: &cri.LinuxSandboxSecurityContext{
				NamespaceOptions: &cri.NamespaceOption{Network: cri.NamespaceMode_NODE, Pid: pids},
			},
		},
	}
	sandbox, err := runtime.RunPodSandbox(context.Background(), &cri.RunPodSandboxRequest{Config: config})
	testkit.Must(t, err)
	t.Cleanup(func() {
		_, err := runtime.RemovePodSandbox(context.Background(), &cri.RemovePodSandboxRequest{PodSandboxId: sandbox.PodSandboxId})
		testkit.Must(t, err)
	})
	return pod{t, sandbox.PodSandboxId, config}
}

func (p pod) start(config *cri.ContainerConfig) container {
	p.t.Helper()
	ctx := context.Background()
	config.LogPath = config.Metadata.Name + ".log"
	config.Linux.SecurityContext.NamespaceOptions = p.config.Linux.SecurityContext.NamespaceOptions
	created, err := runtime.CreateContainer(ctx, &cri.CreateContainerRequest{PodSandboxId: p.id, Config: config, SandboxConfig: p.config})
	testkit.Must(p.t, err)
	_, err = runtime.StartContainer(ctx, &cri.StartContainerRequest{ContainerId: created.ContainerId})
	testkit.Must(p.t, err)

	status, err := runtime.ContainerStatus(ctx, &cri.ContainerStatusRequest{ContainerId: created.ContainerId, Verbose: true})
	testkit.Must(p.t, err)
	var info struct{ Pid int }
	testkit.Must(p.t, json.Unmarshal([]byte(status.Info["info"]), &info))

	c := container{p.t, created.ContainerId, p.config.Metadata.Name, info.Pid, filepath.Join(p.config.LogDirectory, config.LogPath)}
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("the log of %s:\n%s", c.pod, c.log())
		}
	})
	return c
}

func (c container) log() string {
	return testkit.ReadFile(c.logPath)
}

func (c container) proc(file string) string {
	return testkit.ReadFile(fmt.Sprintf("/proc/%d/%s", c.pid, file))
}

// await ends the test at once if the container exits.
func (c container) await(what string, holds func() bool) {
	c.t.Helper()
	testkit.Eventually(c.t, what+" in "+c.pod, func() bool {
		if c.proc("stat") == "" {
			c.t.Fatalf("%s exited before %s", c.pod, what)
		}
		return holds()
	})
}

// kill gives no grace, so it sends SIGKILL.
func (c container) kill() {
	_, err := runtime.StopContainer(context.Background(), &cri.StopContainerRequest{ContainerId: c.id})
	testkit.Must(c.t, err)
}
