// SPDX-License-Identifier: GPL-2.0

package main

import "testing"

func TestCgroupNames(t *testing.T) {
	for cgroupsPath, want := range map[string]string{
		"/kubepods/burstable/pod1/c0": "/kubepods/burstable/pod1/c0",
		"/a:b:c":                      "/a:b:c",
		"kubepods-burstable-pod1_2.slice:cri-containerd:c0": "/kubepods.slice/kubepods-burstable.slice" +
			"/kubepods-burstable-pod1_2.slice/cri-containerd-c0.scope",
		":crio:c0":        "/system.slice/crio-c0.scope",
		"-.slice:crio:c0": "/crio-c0.scope",

		"":                  "",
		"/":                 "",
		"/a/..":             "",
		"/../a":             "",
		"relative":          "",
		"a.slice:b":         "",
		"a.slice:b:/../../": "",
	} {
		if got, err := cgroupName(cgroupsPath); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v, not %q", cgroupsPath, got, err, want)
		}
	}
}
