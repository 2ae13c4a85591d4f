// SPDX-License-Identifier: GPL-2.0

// Package testkit has what the unit tests and the guest's tests share.
package testkit

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const patience = 5 * time.Minute

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// WriteFile makes the directories too.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(text), 0o644))
}

// ReadFile returns "" for a file that cannot be read.
func ReadFile(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// Metrics maps each series, spelt as in a scrape, to its value.
type Metrics map[string]float64

// ParseMetrics reads Prometheus' text format.
func ParseMetrics(t testing.TB, text string) Metrics {
	t.Helper()
	metrics := Metrics{}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		space := strings.LastIndexByte(line, ' ')
		value, err := strconv.ParseFloat(strings.TrimSpace(line[space+1:]), 64)
		Must(t, err)
		metrics[line[:space]] = value
	}
	return metrics
}

// Loads is the series that counts the loads with a result.
func Loads(result string) string {
	return `cbmm_nri_loads_total{result="` + result + `"}`
}

// Expect checks that a series is there, with a value.
func (m Metrics) Expect(t testing.TB, series string, want float64) {
	t.Helper()
	if got, ok := m[series]; !ok || got != want {
		t.Errorf("%s is not %v, in %v", series, want, m)
	}
}

// ExpectNone checks that no series contains the text.
func (m Metrics) ExpectNone(t testing.TB, text string) {
	t.Helper()
	for series := range m {
		if strings.Contains(series, text) {
			t.Errorf("there is a series %s", series)
		}
	}
}
