// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/containerd/nri/pkg/adaptation"
	"github.com/containerd/nri/pkg/api"

	"cbmm/kubernetes/internal/testkit"
)

// connect returns a function that shuts the plugin down.
func (f fixture) connect() func() {
	ctx, cancel := context.WithCancel(f.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		stayConnected(ctx, f.plugin, f.path("nri"))
	}()
	shutDown := func() {
		cancel()
		<-done
	}
	f.t.Cleanup(shutDown)
	return shutDown
}

// startRuntime starts containerd's half of NRI. It hangs up on the first plugin, and returns when it has a second.
func (f fixture) startRuntime(pod *api.PodSandbox, running *api.Container) *adaptation.Adaptation {
	adaptation.SetPluginRegistrationTimeout(time.Hour)
	adaptation.SetPluginRequestTimeout(time.Hour)
	// The first call is for the plugins that a runtime starts by itself.
	var calls atomic.Int32
	synchronize := func(ctx context.Context, tell adaptation.SyncCB) error {
		_, err := tell(ctx, []*api.PodSandbox{pod}, []*api.Container{running})
		if err == nil && calls.Add(1) == 2 {
			return errors.New("hanging up, as the test intends")
		}
		return err
	}
	update := func(context.Context, []*api.ContainerUpdate) ([]*api.ContainerUpdate, error) { return nil, nil }

	runtime, err := adaptation.New("containerd", "v2.1.0", synchronize, update, adaptation.WithSocketPath(f.path("nri")),
		adaptation.WithPluginPath(f.path("absent")), adaptation.WithPluginConfigPath(f.path("absent")))
	testkit.Must(f.t, err)
	testkit.Must(f.t, runtime.Start())
	f.t.Cleanup(runtime.Stop)

	testkit.Eventually(f.t, "the second connection", func() bool { return calls.Load() > 2 })
	runtime.BlockPluginSync().Unblock()
	return runtime
}

func TestOverTheSocket(t *testing.T) {
	f := newFixture(t)
	shutDown := f.connect()
	testkit.Eventually(t, "the complaint", func() bool {
		return strings.Contains(testkit.ReadFile(f.path("log")), "no connection to the runtime")
	})
	f.scrape().Expect(t, "cbmm_nri_connected", 0)

	runtime := f.startRuntime(f.pod("old", "auto"))
	start := func(pod *api.PodSandbox, c *api.Container) {
		t.Helper()
		testkit.Must(t, runtime.StartContainer(t.Context(), &api.StartContainerRequest{Pod: pod, Container: c}))
	}
	start(f.pod("new", "auto"))
	start(f.pod("wrong", "absent"))
	f.loading.Wait()
	f.expectProfile("old", "preset")
	f.expectProfile("new", "preset")
	metrics := f.scrape()
	metrics.Expect(t, testkit.Loads("unknown-profile"), 1)
	metrics.Expect(t, "cbmm_nri_connected", 1)

	shutDown()
	start(f.pod("alone", "auto"))
}
