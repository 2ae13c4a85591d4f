// SPDX-License-Identifier: GPL-2.0

package main

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

type gainMetric struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
	value       func(*gain) float64
}

func containerMetric(name, lastLabel, help string) *prometheus.Desc {
	return prometheus.NewDesc("cbmm_container_"+name, help, []string{"namespace", "pod", "container", lastLabel}, nil)
}

func gauge(name, help string, value func(*gain) float64) gainMetric {
	return gainMetric{containerMetric(name, "profile", help), prometheus.GaugeValue, value}
}

func counter(name, help string, value func(*gain) float64) gainMetric {
	return gainMetric{containerMetric(name, "profile", help), prometheus.CounterValue, value}
}

var countMetrics = []gainMetric{
	gauge("faults_avoided", "Pages mapped before their first touch, less those found unused.",
		func(g *gain) float64 { return g.counts.FaultsAvoided }),
	counter("stalls_avoided_total", "Huge pages that no fault waited for.",
		func(g *gain) float64 { return g.counts.StallsAvoided }),
	counter("background_seconds_total", "CPU time spent on making huge pages and sampling.",
		func(g *gain) float64 { return g.counts.BackgroundNs / 1e9 }),
	gauge("estimated_saved_seconds", "An estimate of the time saved, less background CPU.",
		func(g *gain) float64 { return g.counts.SavedNs / 1e9 }),
}

var sizeMetrics = []gainMetric{
	gauge("resident_bytes", "Private anonymous memory that is resident.",
		func(g *gain) float64 { return g.sizes.Resident }),
	gauge("huge_bytes", "Resident memory in huge pages.",
		func(g *gain) float64 { return g.sizes.Huge }),
	gauge("hot_bytes", "Memory that is in use, or that a row gives a benefit.",
		func(g *gain) float64 { return g.sizes.Hot }),
	gauge("hot_huge_bytes", "Hot memory in huge pages.",
		func(g *gain) float64 { return g.sizes.HotHuge }),
	gauge("shared_resident_bytes", "Governed shared memory that is resident, in the process that maps the most.",
		func(g *gain) float64 { return g.sizes.SharedResident }),
	gauge("shared_huge_bytes", "The same as huge_bytes, for that shared memory.",
		func(g *gain) float64 { return g.sizes.SharedHuge }),
	gauge("shared_hot_bytes", "The same as hot_bytes, for that shared memory.",
		func(g *gain) float64 { return g.sizes.SharedHot }),
	gauge("shared_hot_huge_bytes", "The same as hot_huge_bytes, for that shared memory.",
		func(g *gain) float64 { return g.sizes.SharedHotHuge }),
	gauge("added_bytes", "Memory in large pages that is unmapped or holds only zeroes.",
		func(g *gain) float64 { return g.sizes.Added }),
	gauge("governed_processes", "Processes that the profile governs.",
		func(g *gain) float64 { return g.sizes.Governed }),
	gauge("missed_processes", "Processes that the profile misses.",
		func(g *gain) float64 { return g.missed }),
}

var (
	unprofiledMetric = containerMetric("unprofiled", "cause", "A running container did not get the profile that it asks for.")
	connectedMetric  = prometheus.NewDesc("cbmm_nri_connected", "Whether the plugin is connected to the runtime.", nil, nil)
	modeMetric       = prometheus.NewDesc("cbmm_nri_mode", "CBMM's mode, or unknown if cbmm stat fails.", []string{"mode"}, nil)
)

// series keys by labels: a pod that replaces another of its name may briefly run beside it,
// and two series with the same labels would fail the whole scrape.
type series struct {
	identity
	lastLabel string
}

func (s series) metric(description *prometheus.Desc, kind prometheus.ValueType, value float64) prometheus.Metric {
	labels := []string{s.namespace, s.pod, s.name, s.lastLabel}
	for i, label := range labels {
		labels[i] = strings.ToValidUTF8(label, "?")
	}
	return prometheus.MustNewConstMetric(description, kind, value, labels...)
}

// collector reads the figures anew for each scrape.
type collector struct {
	*plugin
}

// Describe says nothing, which the registry takes to mean that the set of metrics varies.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	connected := 0.0
	if c.connected.Load() {
		connected = 1
	}
	metrics <- prometheus.MustNewConstMetric(connectedMetric, prometheus.GaugeValue, connected)

	profiled := map[series][]cgroup{}
	unprofiled := map[series]bool{}
	for _, each := range c.containers.list() {
		switch o := each.outcome.Load(); {
		case o == nil || each.ended.Load():
		case o.result.hasProfile():
			key := series{each.identity, each.profile}
			profiled[key] = append(profiled[key], o.cgroup)
		default:
			unprofiled[series{each.identity, string(o.result)}] = true
		}
	}
	for key := range unprofiled {
		metrics <- key.metric(unprofiledMetric, prometheus.GaugeValue, 1)
	}
	c.collectGains(metrics, profiled)
}

func (c collector) collectGains(metrics chan<- prometheus.Metric, profiled map[series][]cgroup) {
	figures, err := c.loader.command.stat()
	if err != nil {
		// On a stock kernel no container has a profile, and this would fill the log.
		if len(profiled) > 0 {
			c.log.Warn("cannot read the gains", "error", err)
		}
		metrics <- prometheus.MustNewConstMetric(modeMetric, prometheus.GaugeValue, 1, "unknown")
		return
	}
	metrics <- prometheus.MustNewConstMetric(modeMetric, prometheus.GaugeValue, 1, figures.Mode)

	for key, cgroups := range profiled {
		var sum gain
		for _, each := range cgroups {
			sum.add(figures, each)
		}
		send := func(group []gainMetric) {
			for _, each := range group {
				metrics <- key.metric(each.description, each.kind, each.value(&sum))
			}
		}
		send(countMetrics)
		if sum.hasSizes {
			send(sizeMetrics)
		}
	}
}
