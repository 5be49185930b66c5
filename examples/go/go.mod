module example.com/website

go 1.24.0

require (
	k8s.io/apimachinery v0.34.2
	sigs.k8s.io/controller-runtime v0.22.4
)
