// SPDX-License-Identifier: GPL-2.0

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
)

// result is how a container's request for a profile ended. Metrics have it as a label.
type result string

const (
	loaded result = "loaded"
	// Loaded when the container was already running
	late result = "late"
	// Already there, from an earlier run of the plugin
	kept result = "kept"

	badName        result = "bad-name"
	unknownProfile result = "unknown-profile"
	noCgroup       result = "no-cgroup"
	noCBMM         result = "no-cbmm"
	refused        result = "refused"
)

var allResults = []result{loaded, late, kept, badName, unknownProfile, noCgroup, noCBMM, refused}

func (r result) hasProfile() bool {
	return r == loaded || r == late || r == kept
}

type outcome struct {
	result result
	// Valid if the result has a profile
	cgroup cgroup
	// Why it has none
	cause    error
	warnings string
}

// loader puts profiles on containers' cgroups, and logs and counts what came of it.
type loader struct {
	log         *slog.Logger
	command     cbmmCommand
	profiles    profileDirectories
	cgroupMount string
	loads       *prometheus.CounterVec
	warned      prometheus.Counter
}

func newLoader(log *slog.Logger, command cbmmCommand, profiles profileDirectories, cgroupMount string) *loader {
	loads := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "cbmm_nri_loads_total",
		Help: "Containers that asked for a profile, by what came of it.",
	}, []string{"result"})
	// A series that first appears at 1 shows no increase.
	for _, each := range allResults {
		loads.WithLabelValues(string(each))
	}
	warned := prometheus.NewCounter(prometheus.CounterOpts{
		Name: "cbmm_nri_load_warnings_total",
		Help: "Loads at which cbmm warned of something that overrules the profile.",
	})
	return &loader{log, command, profiles, cgroupMount, loads, warned}
}

func (l *loader) loadAtStart(c *container) {
	o := l.load(c)
	if o.result == loaded && c.overtaken.Load() {
		o.result = late
	}
	l.record(c, o)
}

// pickUp is for a container that is already running.
func (l *loader) pickUp(c *container) {
	o := l.load(c)
	if o.result == loaded {
		o.result = late
	}
	l.record(c, o)
}

func (l *loader) load(c *container) outcome {
	// A bad name is refused first, so that one is never the label of a profile that was kept.
	profile, lookupErr := l.profiles.find(c.profile)
	if errors.Is(lookupErr, errBadName) {
		return outcome{result: badName, cause: lookupErr}
	}
	target, err := findCgroup(l.cgroupMount, c.cgroupsPath)
	if err != nil {
		return outcome{result: noCgroup, cause: err}
	}

	switch has, err := target.hasProfile(); {
	case errors.Is(err, fs.ErrNotExist):
		return outcome{result: noCBMM, cause: fmt.Errorf("the kernel has no CBMM: %w", err)}
	case has:
		// So that a restart of the plugin changes nothing, whatever has become of the file.
		return outcome{result: kept, cgroup: target}
	case lookupErr != nil:
		return outcome{result: unknownProfile, cause: lookupErr}
	}

	warnings, err := l.command.load(profile, target)
	if err != nil {
		return outcome{result: refused, cause: err}
	}
	return outcome{result: loaded, cgroup: target, warnings: warnings}
}

func (l *loader) record(c *container, o outcome) {
	log := l.log.With("namespace", c.namespace, "pod", c.pod, "container", c.name,
		// An annotation can be 256 KiB long.
		"profile", fmt.Sprintf("%.256s", c.profile))
	if c.ended.Load() {
		// Its cgroup went with it, so a failure would be a false alarm.
		log.Info("the container ended before its load did")
		return
	}

	log = log.With("result", o.result)
	switch {
	case !o.result.hasProfile():
		log.Warn("the container runs without a profile", "cause", o.cause)
	case o.warnings != "":
		log.Warn("the container's profile may be overruled", "cause", o.warnings)
		l.warned.Inc()
	default:
		log.Info("the container has its profile")
	}
	c.outcome.Store(&o)
	l.loads.WithLabelValues(string(o.result)).Inc()
}
