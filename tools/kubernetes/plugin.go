// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/nri/pkg/api"
)

// Whatever NRI's time limit is: the kubelet gives up on a start after two minutes.
const longestWait = time.Minute

// plugin handles the runtime's events. No handler returns an error, which would stop the container.
type plugin struct {
	log        *slog.Logger
	loader     *loader
	containers containers
	connected  atomic.Bool
	// The loads that have yet to end
	loading sync.WaitGroup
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

	running := map[string]bool{}
	for _, each := range all {
		state := each.GetState()
		running[each.GetId()] = state == api.ContainerState_CONTAINER_RUNNING || state == api.ContainerState_CONTAINER_PAUSED
	}

	p.containers.reset(running)
	var found []*container
	for _, each := range all {
		if !running[each.GetId()] {
			continue
		}
		if c := p.track(podByID[each.GetPodSandboxId()], each); c != nil {
			found = append(found, c)
		}
	}
	p.connected.Store(true)
	p.log.Info("connected to the runtime", "annotated_containers", len(found))

	// A full node would take longer than the runtime waits for this answer.
	p.inBackground(func() {
		for _, c := range found {
			p.loader.pickUp(c)
		}
	})
	return nil, nil
}

// StartContainer comes when the cgroup exists, and the container's program has yet to run.
func (p *plugin) StartContainer(ctx context.Context, pod *api.PodSandbox, starting *api.Container) error {
	c := p.track(pod, starting)
	if c == nil {
		return nil
	}

	// The runtime disconnects a plugin that misses its deadline, so a slow load finishes behind its back.
	patience := longestWait
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)*3/4)
	}
	select {
	case <-p.inBackground(func() { p.loader.loadAtStart(c) }):
	case <-time.After(patience):
		c.overtaken.Store(true)
	}
	return nil
}

// PostStartContainer catches a container that was starting while the plugin connected.
func (p *plugin) PostStartContainer(_ context.Context, pod *api.PodSandbox, started *api.Container) error {
	if c := p.track(pod, started); c != nil {
		p.inBackground(func() { p.loader.pickUp(c) })
	}
	return nil
}

// StopContainer has nothing to undo: a profile ends with its cgroup. It remembers the container,
// since one that exits at once may have its PostStartContainer still to come.
func (p *plugin) StopContainer(_ context.Context, pod *api.PodSandbox, stopped *api.Container) ([]*api.ContainerUpdate, error) {
	p.track(pod, stopped)
	p.containers.end(stopped.GetId())
	return nil, nil
}

// RemoveContainer may come with no StopContainer before it, as when the start failed.
func (p *plugin) RemoveContainer(_ context.Context, _ *api.PodSandbox, removed *api.Container) error {
	p.containers.remove(removed.GetId())
	return nil
}

// inBackground returns a channel that closes when the work is done.
func (p *plugin) inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	p.loading.Add(1)
	go func() {
		defer p.loading.Done()
		defer close(done)
		work()
	}()
	return done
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
