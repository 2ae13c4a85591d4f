// SPDX-License-Identifier: GPL-2.0

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// For the pod; with "/NAME" after it, for one container. The OCI hook reads the same key.
const annotation = "cbmm.profile"

// With ".csv", the longest is the longest key of a ConfigMap.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,248}$`)

var errBadName = errors.New("the annotation must be a name: letters, digits, dots, dashes and underscores")

// requestedProfile returns "" for none. So an empty annotation exempts a container from its pod's.
func requestedProfile(annotations map[string]string, container string) string {
	if name, ok := annotations[annotation+"/"+container]; ok {
		return name
	}
	return annotations[annotation]
}

// profileDirectories hold files NAME.csv. An earlier one wins.
type profileDirectories []string

// find returns an absolute path, which cbmm can take for neither an option nor a preset.
func (directories profileDirectories) find(name string) (string, error) {
	if !plainName.MatchString(name) {
		return "", errBadName
	}
	for _, directory := range directories {
		path := filepath.Join(directory, name+".csv")
		// This follows links, since that is what the files of a ConfigMap are.
		if file, err := os.Stat(path); err == nil && file.Mode().IsRegular() {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("no %s.csv in %s", name, strings.Join(directories, " or "))
}
