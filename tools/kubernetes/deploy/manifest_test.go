// SPDX-License-Identifier: GPL-2.0

package deploy

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
)

func shipped(t *testing.T) Manifest {
	t.Helper()
	manifest, err := Decode(Text)
	if err != nil {
		t.Fatal(err)
	}
	return manifest
}

func TestSchemaRefusesMistakes(t *testing.T) {
	for _, mistake := range [][2]string{
		{"hostPID:", "hostPid:"},
		{"hostPID: true", "hostPID: true\n      hostPID: false"},
		{"containerPort: 9847", "containerPort: metrics"},
		{"memory: 32Mi", "memory: 32MiB"},
		{"apps/v1", "extensions/v1beta1"},
	} {
		if _, err := Decode(strings.Replace(Text, mistake[0], mistake[1], 1)); err == nil {
			t.Errorf("%q in the place of %q was accepted", mistake[1], mistake[0])
		}
	}
}

// The API server checks these, and the types cannot.
func TestReferencesResolve(t *testing.T) {
	manifest := shipped(t)
	set := manifest.DaemonSet
	pod := set.Spec.Template
	container := pod.Spec.Containers[0]

	if set.Namespace != manifest.Namespace.Name {
		t.Errorf("the DaemonSet is in the namespace %q", set.Namespace)
	}
	if !maps.Equal(set.Spec.Selector.MatchLabels, pod.Labels) {
		t.Errorf("the selector %v is not the pod's labels %v", set.Spec.Selector.MatchLabels, pod.Labels)
	}
	for _, mount := range container.VolumeMounts {
		if !slices.ContainsFunc(pod.Spec.Volumes, func(v core.Volume) bool { return v.Name == mount.Name }) {
			t.Errorf("no volume is named %q", mount.Name)
		}
	}
	port := container.Ports[0]
	if container.ReadinessProbe.HTTPGet.Port.StrVal != port.Name ||
		pod.Annotations["prometheus.io/port"] != strconv.Itoa(int(port.ContainerPort)) {
		t.Errorf("the probe or the annotation does not name the port %v", port)
	}
}

func TestPrivilegeIsAsDocumented(t *testing.T) {
	pod := shipped(t).DaemonSet.Spec.Template.Spec
	container := pod.Containers[0]
	security := container.SecurityContext

	if security.Privileged != nil || *security.AllowPrivilegeEscalation || !*security.ReadOnlyRootFilesystem ||
		pod.HostNetwork || pod.HostIPC || *pod.AutomountServiceAccountToken ||
		security.SeccompProfile.Type != core.SeccompProfileTypeRuntimeDefault ||
		len(pod.Containers)+len(pod.InitContainers) != 1 || container.Ports[0].HostPort != 0 {
		t.Errorf("the pod has gained a privilege: %v", &pod)
	}
	if !slices.Equal(security.Capabilities.Drop, []core.Capability{"ALL"}) ||
		!slices.Equal(security.Capabilities.Add, []core.Capability{"DAC_READ_SEARCH", "SYS_PTRACE"}) {
		t.Errorf("the capabilities are %v", security.Capabilities)
	}
	for _, mount := range container.VolumeMounts {
		if !mount.ReadOnly && mount.Name != "cgroups" {
			t.Errorf("%s is writable", mount.Name)
		}
	}
	for _, volume := range pod.Volumes {
		if host := volume.HostPath; host != nil && host.Path != "/var/run/nri" && host.Path != "/sys/fs/cgroup" {
			t.Errorf("the pod has the node's %s", host.Path)
		}
	}
}
