// SPDX-License-Identifier: GPL-2.0

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// Of several mounts of the hierarchy, cbmm uses this one.
const cgroupMount = "/sys/fs/cgroup"

// cgroup is one cgroup v2.
type cgroup struct {
	mount string
	// From the root of the hierarchy, as cbmm prints it
	name string
}

// cgroupName reads an OCI cgroupsPath: a path, or for the systemd driver SLICE:PREFIX:NAME.
func cgroupName(cgroupsPath string) (string, error) {
	name := cgroupsPath
	if parts := strings.Split(cgroupsPath, ":"); len(parts) == 3 && !path.IsAbs(cgroupsPath) {
		name = slicePath(parts[0]) + "/" + parts[1] + "-" + parts[2] + ".scope"
	}
	// A profile on the root would govern the whole node.
	if !path.IsAbs(name) || name != path.Clean(name) || name == "/" {
		return "", fmt.Errorf("%q names no container's cgroup", cgroupsPath)
	}
	return name, nil
}

// slicePath follows systemd, for which a-b.slice is in a.slice.
func slicePath(slice string) string {
	switch slice {
	case "":
		return "/system.slice"
	case "-.slice":
		return ""
	}
	words := strings.Split(strings.TrimSuffix(slice, ".slice"), "-")
	result := ""
	for i := range words {
		result += "/" + strings.Join(words[:i+1], "-") + ".slice"
	}
	return result
}

func findCgroup(mount, cgroupsPath string) (cgroup, error) {
	name, err := cgroupName(cgroupsPath)
	if err != nil {
		return cgroup{}, err
	}
	found := cgroup{mount, name}
	if _, err := os.Stat(filepath.Join(found.directory(), "memory.stat")); err != nil {
		return cgroup{}, fmt.Errorf("no cgroup v2 with the memory controller: %w", err)
	}
	return found, nil
}

func (c cgroup) directory() string {
	return filepath.Join(c.mount, c.name)
}

// hasProfile fails with fs.ErrNotExist on a kernel without CBMM.
func (c cgroup) hasProfile() (bool, error) {
	text, err := os.ReadFile(filepath.Join(c.directory(), "memory.mm_profile"))
	for line := range strings.Lines(string(text)) {
		// A refusal leaves a comment.
		if !strings.HasPrefix(line, "#") {
			return true, nil
		}
	}
	return false, err
}

// pids returns the processes in and below the cgroup, of which any may end meanwhile.
func (c cgroup) pids() map[int]bool {
	pids := map[int]bool{}
	_ = filepath.WalkDir(c.directory(), func(directory string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		text, _ := os.ReadFile(filepath.Join(directory, "cgroup.procs"))
		for _, word := range strings.Fields(string(text)) {
			// Those of another PID namespace are 0.
			if pid, _ := strconv.Atoi(word); pid != 0 {
				pids[pid] = true
			}
		}
		return nil
	})
	return pids
}
