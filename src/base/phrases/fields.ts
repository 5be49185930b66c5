// What programs look for in the causes of a 422 about a built-in kind.

/**
 * Tilt (tilt-dev/tilt) and Flux (fluxcd/pkg) delete the object and create it again. Terraform's Kustomize provider
 * (kbst/terraform-provider-kustomization) does so only when the message ends here.
 */
export const IMMUTABLE = 'field is immutable';

/** Terraform's Kustomize provider replaces the binding, when the message ends here. */
export const FIXED_ROLE = 'cannot change roleRef';

/** Terraform's Kustomize provider replaces the StorageClass, when the message ends here. */
export const fixedInClass = (member: string): string => `updates to ${member} are forbidden.`;

/** Terraform's Kustomize provider and Okteto (okteto/okteto) replace the StatefulSet. */
export const FIXED_IN_STATEFUL_SET = 'updates to statefulset spec for fields other than';

/** The client KubeCove explains that the pod must be made again. */
export const FIXED_IN_POD = 'pod updates may not change fields other than';

/** Fleet (rancher/fleet) stops retrying the claim. */
export const FIXED_CLAIM = 'spec is immutable after creation';

/** Flux replaces the volume. */
export const FIXED_VOLUME_SOURCE = 'spec.persistentvolumesource is immutable after creation';

/** The tests of kubectl, in kubernetes/kubernetes under test/cmd. */
export const SET_ONCE = 'may not change once set';

/** Okteto keeps the larger claim. It looks for "previous value" after this, and OpenShift's tests for that or "status.capacity". */
export const NO_SHRINKING = 'field can not be less than';

/** HyperShift (openshift/hypershift) goes on without its finalizer. */
export const NO_NEW_FINALIZERS = 'no new finalizers can be added if the object is being deleted';

/** The tests of Krane (Shopify/krane) and of Argo Rollouts (argoproj/argo-rollouts). */
export const SELECTS_OTHER_PODS = '`selector` does not match template `labels`';

/** OpenShift's tests (openshift/verification-tests). So are the next nine. */
export const NOT_GENERATED = '`selector` not auto-generated';
export const NOT_ABSOLUTE = 'must be an absolute path';
export const NOT_RELATIVE = 'must be a relative path';
export const LEADING_DOTS = "must not start with '..'";
export const LATER_DEADLINE = 'must be less than or equal to previous value';
export const CONFLICTING_SCOPES = 'conflicting scopes';
export const SHORT_PROGRESS_DEADLINE = 'must be greater than minReadySeconds';
export const boundsOutOfOrder = (lower: string, low: string, upper: string, high: string): string =>
  `${lower} value ${low} is greater than ${upper} value ${high}`;
export const scheduleAbove = (end: number, max: number): string => `end of range (${end}) above maximum (${max}): ${end}`;
export const NEGATIVE = 'must be greater than or equal to 0';

/** The end-to-end tests of resizing, in kubernetes/kubernetes. So is the next. */
export const OTHER_QOS_CLASS = 'Pod QOS Class may not change as a result of resizing';
export const removedInResize = (side: string): string => `resource ${side} cannot be removed`;

/** The tests of Terraform's Kubernetes provider (hashicorp/terraform-provider-kubernetes). */
export const BAD_CPU_DIVISOR = "only divisor's values 1m and 1 are supported with the cpu resource";

/** The tests of vCluster (loft-sh/vcluster). */
export const aboveLimit = (resource: string): string => `must be less than or equal to ${resource} limit`;

/** The integration tests of kubernetes/kubernetes. So is the next. */
export const NO_SUBJECT = 'at least one of user or group must be specified';
export const OTHER_NAMESPACE = 'must match metadata.namespace';

/** The tests of KubeRay (ray-project/kuberay). */
export const ZONE_IN_SCHEDULE = 'cannot use TZ or CRON_TZ in schedule';

/** The tests of Karmada (karmada-io/karmada). So are the next three. */
export const UNKNOWN_ZONE = 'unknown time zone';
export const NOT_AN_OPERATOR = 'not a valid selector operator';
export const NEEDS_VALUES = "must be specified when `operator` is 'In' or 'NotIn'";
export const TAKES_NO_VALUES = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'";

/** The tests of Gardener (gardener/gardener). So are the next two. */
export const NOT_HTTPS = "'https' is the only allowed URL scheme";
export const NOT_A_REQUEST = 'PEM block type must be CERTIFICATE REQUEST';
export const SHORT_LIFETIME = 'may not specify a duration less than 10 minutes';

/** The tests of Argo Rollouts, with the kind after it. */
export const EMPTY_SELECTOR = 'empty selector is invalid for';

/** The tests of KubeVirt's importer (kubevirt/containerized-data-importer). */
export const NO_ACCESS_MODE = 'at least 1 access mode is required';
