// An ordinary envtest test. Only KUBEBUILDER_ASSETS says that the server is Pinnace.
package website

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func startCluster(t *testing.T) client.Client {
	t.Helper()
	env := &envtest.Environment{CRDDirectoryPaths: []string{"../operator/config/crd.yaml"}, ErrorIfCRDPathMissing: true}
	config, err := env.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Error(err)
		}
	})
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func website(html string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1",
		"kind":       "Website",
		"metadata":   map[string]any{"namespace": "default", "name": "home"},
		"spec":       map[string]any{"html": html},
	}}
}

func TestWebsiteGetsTheDefaultImage(t *testing.T) {
	home := website("<h1>Hello</h1>")
	if err := startCluster(t).Create(t.Context(), home); err != nil {
		t.Fatal(err)
	}
	if image, _, _ := unstructured.NestedString(home.Object, "spec", "image"); image != "nginx:1.27" {
		t.Errorf("the image is %q", image)
	}
}

func TestEmptyWebsiteIsRefused(t *testing.T) {
	if err := startCluster(t).Create(t.Context(), website("")); !apierrors.IsInvalid(err) {
		t.Errorf("expected it to be invalid, got %v", err)
	}
}
