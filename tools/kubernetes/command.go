// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const commandTimeout = time.Minute

// cbmmCommand is the path of cbmm, which alone knows the format of profiles and how gains are reckoned.
type cbmmCommand string

// report is the part that we use of `cbmm stat --json`.
type report struct {
	Mode      string        `json:"mode"`
	Cgroups   []cgroupGain  `json:"cgroups"`
	Processes []processGain `json:"processes"`
}

type cgroupGain struct {
	Name          string  `json:"cgroup"`
	FaultsAvoided float64 `json:"faults_avoided"`
	StallsAvoided float64 `json:"stalls_avoided"`
	BackgroundNs  float64 `json:"background_ns"`
	SavedNs       float64 `json:"estimated_saved_ns"`
}

type processGain struct {
	Pid      int     `json:"pid"`
	Governed float64 `json:"governed"`
	Miss     string  `json:"miss"`
	Resident float64 `json:"resident"`
	Huge     float64 `json:"huge"`
	Hot      float64 `json:"hot"`
	HotHuge  float64 `json:"hot_huge"`
	Added    float64 `json:"memory_added"`
	sharedSizes
}

// sharedSizes is the governed shared memory that a process maps.
type sharedSizes struct {
	SharedResident float64 `json:"shared_resident"`
	SharedHuge     float64 `json:"shared_huge"`
	SharedHot      float64 `json:"shared_hot"`
	SharedHotHuge  float64 `json:"shared_hot_huge"`
}

func (command cbmmCommand) run(arguments ...string) (output []byte, warnings string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()

	var stderr strings.Builder
	process := exec.CommandContext(ctx, string(command), arguments...)
	process.Stderr = &stderr
	output, err = process.Output()
	warnings = strings.TrimSpace(stderr.String())
	if err != nil {
		return nil, "", fmt.Errorf("cbmm %s: %w: %s", arguments[0], err, warnings)
	}
	return output, warnings, nil
}

// load returns cbmm's warnings of what will overrule the profile, such as mode off.
func (command cbmmCommand) load(profile string, into cgroup) (string, error) {
	_, warnings, err := command.run("load", profile, "--cgroup", into.directory())
	return warnings, err
}

func (command cbmmCommand) stat() (report, error) {
	var result report
	output, _, err := command.run("stat", "--json")
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	return result, err
}
