// SPDX-License-Identifier: GPL-2.0

//go:build guest

// These tests run the image under containerd and runc, and stand where the kubelet would.
// They change the machine, so only tests/kubernetes/node.sh runs them, in a guest.
package guest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"cbmm/kubernetes/internal/testkit"
)

const (
	socket        = "/run/containerd/containerd.sock"
	workloadImage = "localhost/workload:latest"
	// An emulated guest on a busy host may miss NRI's usual deadlines.
	configuration = `version = 2
root = "/tmp/containerd"
[plugins."io.containerd.nri.v1.nri"]
disable = false
plugin_registration_timeout = "5m"
plugin_request_timeout = "5m"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "` + workloadImage + `"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = %v }
`
)

var (
	driver     = flag.String("driver", "", "the cgroup driver: cgroupfs or systemd")
	containerd *exec.Cmd
	runtime    cri.RuntimeServiceClient
	images     cri.ImageServiceClient
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *driver == "" {
		fmt.Println("these tests are for a guest: run make test-kubernetes")
		os.Exit(2)
	}
	m.Run()
}

func startContainerd(t *testing.T) {
	testkit.WriteFile(t, "/etc/containerd/config.toml", fmt.Sprintf(configuration, *driver == "systemd"))
	log, err := os.OpenFile("/tmp/containerd.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	testkit.Must(t, err)
	defer log.Close()
	containerd = exec.Command("containerd")
	containerd.Stdout, containerd.Stderr = log, log
	testkit.Must(t, containerd.Start())

	connection, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	testkit.Must(t, err)
	runtime, images = cri.NewRuntimeServiceClient(connection), cri.NewImageServiceClient(connection)
	testkit.Eventually(t, "containerd", func() bool {
		_, err := runtime.ListContainers(context.Background(), &cri.ListContainersRequest{})
		return err == nil
	})
}

func killContainerd(t *testing.T) {
	testkit.Must(t, containerd.Process.Kill())
	_ = containerd.Wait()
}

func importImage(t *testing.T, archive, name string) {
	if output, err := exec.Command("ctr", "-n", "k8s.io", "images", "import", archive).CombinedOutput(); err != nil {
		t.Fatalf("importing %s: %v: %s", archive, err, output)
	}
	testkit.Eventually(t, name, func() bool {
		status, _ := images.ImageStatus(context.Background(),
			&cri.ImageStatusRequest{Image: &cri.ImageSpec{Image: name}})
		return status.GetImage() != nil
	})
}

// prepareNode sets transparent huge pages to "always" or "madvise". The first call starts containerd.
func prepareNode(t *testing.T, hugePages string) {
	testkit.WriteFile(t, "/sys/kernel/mm/transparent_hugepage/enabled", hugePages)
	if containerd != nil {
		return
	}
	startContainerd(t)
	importImage(t, "/images/workload.tar", workloadImage)
	importImage(t, "/images/cbmm-nri.tar", daemonSetPod(t).Containers[0].Image)
}
