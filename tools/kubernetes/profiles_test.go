// SPDX-License-Identifier: GPL-2.0

package main

import (
	"errors"
	"os"
	"strings"
	"testing"

	"cbmm/kubernetes/internal/testkit"
)

func TestContainersAnnotationWinsOverThePods(t *testing.T) {
	annotations := map[string]string{"cbmm.profile": "auto", "cbmm.profile/db": "no-huge", "cbmm.profile/proxy": ""}
	for container, want := range map[string]string{"app": "auto", "db": "no-huge", "proxy": ""} {
		if got := requestedProfile(annotations, container); got != want {
			t.Errorf("%s asks for %q, not %q", container, got, want)
		}
	}
}

func TestAnnotationIsOnlyAName(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{
		"../presets/auto", f.path("presets/auto"), "..data", ".", "-", "--system", "auto ", "auto\n", "auto\x00",
		"auto;true", "$(true)", `a",pod="b`, "é", "\xff", strings.Repeat("a", 250),
	} {
		if path, err := f.loader.profiles.find(name); !errors.Is(err, errBadName) {
			t.Errorf("%q gave %q, %v", name, path, err)
		}
	}
}

func TestConfigMapWinsOverAPreset(t *testing.T) {
	f := newFixture(t)
	f.write("profiles/..data/auto.csv", "the administrator's")
	testkit.Must(t, os.Symlink("..data/auto.csv", f.path("profiles/auto.csv")))
	f.start(f.pod("web", "auto"))
	f.expectProfile("web", "the administrator's")
}

func TestDirectoryIsNoProfile(t *testing.T) {
	f := newFixture(t)
	f.write("profiles/mine.csv/inside", "")
	if path, err := f.loader.profiles.find("mine"); err == nil {
		t.Errorf("found %s", path)
	}
}
