// SPDX-License-Identifier: GPL-2.0

// Package deploy gives the tests the manifest, decoded by Kubernetes' own types.
package deploy

import (
	_ "embed"
	"fmt"
	"strings"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
)

// Text is the manifest as it is shipped.
//
//go:embed cbmm-nri.yaml
var Text string

// Manifest is what Text holds.
type Manifest struct {
	Namespace *core.Namespace
	DaemonSet *apps.DaemonSet
}

// Decode refuses an unknown kind, and a field that is unknown, repeated or of the wrong type.
func Decode(text string) (Manifest, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(core.SchemeGroupVersion, &core.Namespace{})
	scheme.AddKnownTypes(apps.SchemeGroupVersion, &apps.DaemonSet{})
	decoder := json.NewSerializerWithOptions(json.DefaultMetaFactory, scheme, scheme,
		json.SerializerOptions{Yaml: true, Strict: true})

	var manifest Manifest
	for _, document := range strings.Split(text, "\n---\n") {
		object, _, err := decoder.Decode([]byte(document), nil, nil)
		if err != nil {
			return manifest, err
		}
		switch object := object.(type) {
		case *core.Namespace:
			manifest.Namespace = object
		case *apps.DaemonSet:
			manifest.DaemonSet = object
		}
	}
	if manifest.Namespace == nil || manifest.DaemonSet == nil {
		return manifest, fmt.Errorf("the manifest needs a Namespace and a DaemonSet")
	}
	return manifest, nil
}
