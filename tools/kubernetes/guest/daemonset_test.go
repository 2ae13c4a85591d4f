// SPDX-License-Identifier: GPL-2.0

//go:build guest

package guest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"cbmm/kubernetes/deploy"
	"cbmm/kubernetes/internal/testkit"
)

var configMap = map[string]string{
	"mine.csv": "exe,,,,/workload\nhuge,mmap:64M-,,,1s\n",
	"bad.csv":  "hug,any,,,1s\n",
}

// plugin is the container of the DaemonSet.
type plugin struct {
	container
	port int32
}

func daemonSetPod(t *testing.T) core.PodSpec {
	manifest, err := deploy.Decode(deploy.Text)
	testkit.Must(t, err)
	return manifest.DaemonSet.Spec.Template.Spec
}

// volumePath lays a ConfigMap out as the kubelet does, behind links.
func volumePath(t *testing.T, volume core.Volume) string {
	if volume.HostPath != nil {
		return volume.HostPath.Path
	}
	directory := t.TempDir()
	testkit.Must(t, os.Symlink("..version", filepath.Join(directory, "..data")))
	for key, text := range configMap {
		testkit.WriteFile(t, filepath.Join(directory, "..version", key), text)
		testkit.Must(t, os.Symlink("..data/"+key, filepath.Join(directory, key)))
	}
	return directory
}

func capabilityNames(capabilities []core.Capability) (names []string) {
	for _, each := range capabilities {
		names = append(names, string(each))
	}
	return names
}

// containerConfig translates the manifest for CRI.
func containerConfig(t *testing.T, spec core.PodSpec) *cri.ContainerConfig {
	from := spec.Containers[0]
	security := from.SecurityContext
	config := &cri.ContainerConfig{
		Metadata: &cri.ContainerMetadata{Name: from.Name},
		Image:    &cri.ImageSpec{Image: from.Image},
		Args:     from.Args,
		Linux: &cri.LinuxContainerConfig{
			Resources: &cri.LinuxContainerResources{MemoryLimitInBytes: from.Resources.Limits.Memory().Value()},
			SecurityContext: &cri.LinuxContainerSecurityContext{
				RunAsUser:      &cri.Int64Value{Value: *security.RunAsUser},
				RunAsGroup:     &cri.Int64Value{Value: *security.RunAsGroup},
				NoNewPrivs:     !*security.AllowPrivilegeEscalation,
				ReadonlyRootfs: *security.ReadOnlyRootFilesystem,
				Seccomp: &cri.SecurityProfile{ProfileType: cri.SecurityProfile_ProfileType(
					cri.SecurityProfile_ProfileType_value[string(security.SeccompProfile.Type)])},
				Capabilities: &cri.Capability{
					AddCapabilities:  capabilityNames(security.Capabilities.Add),
					DropCapabilities: capabilityNames(security.Capabilities.Drop),
				},
			},
		},
	}
	paths := map[string]string{}
	for _, volume := range spec.Volumes {
		paths[volume.Name] = volumePath(t, volume)
	}
	for _, mount := range from.VolumeMounts {
		config.Mounts = append(config.Mounts, &cri.Mount{ContainerPath: mount.MountPath, HostPath: paths[mount.Name], Readonly: mount.ReadOnly})
	}
	return config
}

func runPlugin(t *testing.T) plugin {
	t.Helper()
	return runPluginAs(t, daemonSetPod(t))
}

func runPluginAs(t *testing.T, spec core.PodSpec) plugin {
	t.Helper()
	pids := cri.NamespaceMode_CONTAINER
	if spec.HostPID {
		pids = cri.NamespaceMode_NODE
	}
	p := plugin{runPod(t, "cbmm-nri", nil, pids).start(containerConfig(t, spec)), spec.Containers[0].Ports[0].ContainerPort}
	p.await("readiness", func() bool {
		_, ok := p.get(spec.Containers[0].ReadinessProbe.HTTPGet.Path)
		return ok
	})
	return p
}

func (p plugin) get(path string) (body string, ok bool) {
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", p.port, path))
	if err != nil {
		return err.Error(), false
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err == nil && response.StatusCode == http.StatusOK
}

func (p plugin) scrape() testkit.Metrics {
	p.t.Helper()
	text, ok := p.get("/metrics")
	if !ok {
		p.t.Fatal(text)
	}
	return testkit.ParseMetrics(p.t, text)
}

func (p plugin) awaitLoads(result string, count float64) {
	p.t.Helper()
	p.await(testkit.Loads(result), func() bool { return p.scrape()[testkit.Loads(result)] >= count })
}

func (p plugin) awaitLog(text string) {
	p.t.Helper()
	p.await(text, func() bool { return strings.Contains(p.log(), text) })
}
