// What programs look for when a request fails before, or apart from, the rules of its kind.

/** Helm (helm/helm) tries again. */
export const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

/** Kuadrant (Kuadrant/kuadrant-operator) takes this to mean that the object was deleted while it wrote the status. */
export const OTHER_OBJECT = 'StorageError: invalid object, Code: 4';

/** Only this text tells a deletion that was meant for an earlier object of the same name from other conflicts. */
export const RECREATED = 'might have been deleted and then recreated';

/** KubeVirt (kubevirt/kubevirt) takes this to mean that the `test` of its JSON patch failed, and tries again. */
export const PATCH_REJECTED = 'the server rejected our request due to an error in our request';

/** Nelm (werf/nelm) tells a manifest that does not fit its schema by this, and the tests of Flux (fluxcd/pkg) by the next. */
export const MISFIT = 'failed to create typed patch object';
export const UNDECLARED = 'field not declared in schema';

/** Argo Workflows (argoproj/argo-workflows) shortens what it stores. */
export const TOO_LARGE_TO_STORE = 'etcdserver: request is too large';

/** The tests of vCluster (loft-sh/vcluster) and of Argo CD (argoproj/argo-cd). */
export const cannotUnmarshal = (found: string): string => `json: cannot unmarshal ${found} into Go struct field`;

/** The tests of controller-runtime (kubernetes-sigs/controller-runtime) and of Gardener (gardener/gardener). */
export const NO_TYPE = "couldn't get version/kind; json parse error";

/** The tests of Terraform's Kubernetes provider (hashicorp/terraform-provider-kubernetes). */
export const NOT_A_QUANTITY = 'quantities must match the regular expression';

/** Karpenter (kubernetes-sigs/karpenter) compares the whole message, to report the pod instead of trying again. */
export const SEVERAL_BUDGETS = 'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.';

/** Cluster API (kubernetes-sigs/cluster-api) waits, and evicts the pod later. */
export const OVER_BUDGET = "Cannot evict pod as it would violate the pod's disruption budget.";

/** The integration tests of kubernetes/kubernetes. So are the rest. */
export const TOO_MANY_OPERATIONS = 'The allowed maximum operations in a JSON patch is';
export const BAD_CONTINUE = 'continue key is not valid';
export const MATCH_WITH_CONTINUE = 'resourceVersionMatch is forbidden when continue is provided';
export const MATCH_WITHOUT_VERSION = 'resourceVersionMatch is forbidden unless resourceVersion is provided';
export const EXACT_ZERO = 'resourceVersionMatch "exact" is forbidden for resourceVersion "0"';
export const BAD_INCLUDE = "must be 'Metadata', 'Object', 'None', or empty";
