// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/containerd/nri/pkg/api"
)

// plugin handles the runtime's events. No handler returns an error, which would stop the container.
type plugin struct {
	log        *slog.Logger
	loader     *loader
	containers containers
	connected  atomic.Bool
}

func newPlugin(log *slog.Logger, command cbmmCommand, profiles profileDirectories, cgroups string) *plugin {
	return &plugin{log: log, loader: newLoader(log, command, profiles, cgroups)}
}

// Synchronize takes over the containers that ran before this connection.
func (p *plugin) Synchronize(_ context.Context, pods []*api.PodSandbox, all []*api.Container) ([]*api.ContainerUpdate, error) {
	podByID := map[string]*api.PodSandbox{}
	for _, pod := range pods {
		podByID[pod.GetId()] = pod
	}

	p.containers.clear()
	var running []*container
	for _, each := range all {
		if state := each.GetState(); state != api.ContainerState_CONTAINER_RUNNING && state != api.ContainerState_CONTAINER_PAUSED {
			continue
		}
		if c := p.track(podByID[each.GetPodSandboxId()], each); c != nil {
			running = append(running, c)
		}
	}
	p.connected.Store(true)
	p.log.Info("connected to the runtime", "annotated_containers", len(running))

	// A full node would take longer than the runtime waits for this answer.
	go func() {
		for _, c := range running {
			p.loader.pickUp(c)
		}
	}()
	return nil, nil
}

// StartContainer comes when the cgroup exists, and the container's program has yet to run.
func (p *plugin) StartContainer(ctx context.Context, pod *api.PodSandbox, starting *api.Container) error {
	c := p.track(pod, starting)
	if c == nil {
		return nil
	}

	// The runtime disconnects a plugin that misses its deadline, so a slow load finishes behind its back.
	var impatient <-chan time.Time
	if deadline, ok := ctx.Deadline(); ok {
		impatient = time.After(time.Until(deadline) * 3 / 4)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.loader.loadAtStart(c)
	}()
	select {
	case <-done:
	case <-impatient:
		c.overtaken.Store(true)
	}
	return nil
}

// PostStartContainer catches a container that was starting while the plugin connected.
func (p *plugin) PostStartContainer(_ context.Context, pod *api.PodSandbox, started *api.Container) error {
	if c := p.track(pod, started); c != nil {
		go p.loader.pickUp(c)
	}
	return nil
}

// StopContainer has nothing to undo: a profile ends with its cgroup.
func (p *plugin) StopContainer(_ context.Context, _ *api.PodSandbox, stopped *api.Container) ([]*api.ContainerUpdate, error) {
	p.containers.remove(stopped.GetId())
	return nil, nil
}

// RemoveContainer may come with no StopContainer before it, as when the start failed.
func (p *plugin) RemoveContainer(_ context.Context, _ *api.PodSandbox, removed *api.Container) error {
	p.containers.remove(removed.GetId())
	return nil
}

// track returns nil for a container that asks for no profile, or that is known already.
func (p *plugin) track(pod *api.PodSandbox, from *api.Container) *container {
	profile := requestedProfile(pod.GetAnnotations(), from.GetName())
	if profile == "" {
		return nil
	}
	c := &container{
		identity:    identity{namespace: pod.GetNamespace(), pod: pod.GetName(), name: from.GetName()},
		profile:     profile,
		cgroupsPath: from.GetLinux().GetCgroupsPath(),
	}
	if !p.containers.add(from.GetId(), c) {
		return nil
	}
	return c
}
