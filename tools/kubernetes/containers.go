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

// container is a running container that asks for a profile.
type container struct {
	identity
	// The annotation's value, unchecked
	profile string
	// As in the OCI configuration
	cgroupsPath string
	// Set if the container was let go before its load had ended
	overtaken atomic.Bool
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

func (s *containers) remove(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byID, id)
}

func (s *containers) clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.byID)
}

func (s *containers) list() []*container {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Collect(maps.Values(s.byID))
}
