// SPDX-License-Identifier: GPL-2.0

package main

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// identity is a container as Kubernetes names it.
type identity struct {
	namespace, pod, name string
}

// container is one that asks for a profile.
type container struct {
	identity
	// The annotation's value, unchecked
	profile string
	// As in the OCI configuration
	cgroupsPath string
	// Set if the container was let go before its load had ended
	overtaken atomic.Bool
	// Set once it has stopped
	ended atomic.Bool
	// nil until the load has ended
	outcome atomic.Pointer[outcome]
}

// containers is a set of them, by the runtime's id.
type containers struct {
	mutex sync.Mutex
	byID  map[string]*container
}

// add returns false if the id is there already.
func (s *containers) add(id string, c *container) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byID[id] != nil {
		return false
	}
	if s.byID == nil {
		s.byID = map[string]*container{}
	}
	s.byID[id] = c
	return true
}

// end leaves the id taken.
func (s *containers) end(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if c := s.byID[id]; c != nil {
		c.ended.Store(true)
	}
}

func (s *containers) remove(id string) {
	s.end(id)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byID, id)
}

// reset is for a new connection, at which running containers are tried again. It spares those whose
// load has yet to end, which would be counted twice, and those that we know to have stopped.
func (s *containers) reset(running map[string]bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id, c := range s.byID {
		if !running[id] {
			c.ended.Store(true)
		}
		if !running[id] || (c.outcome.Load() != nil && !c.ended.Load()) {
			delete(s.byID, id)
		}
	}
}

func (s *containers) list() []*container {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Collect(maps.Values(s.byID))
}
