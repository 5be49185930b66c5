// What programs look for when authorization or admission refuses a request.

/** The tests of kubectl, in kubernetes/kubernetes under test/cmd. */
export const IMPERSONATES_NOBODY = 'without impersonating a user';

/** The tests of Gardener (gardener/gardener). */
export const NO_OBJECT_NAME = 'No Object name found';

/** Okteto (okteto/okteto) keeps the claim as it is. */
export const NOT_EXPANDABLE =
  'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize';

/** The integration tests of kubernetes/kubernetes. */
export const MASTERS_CERTIFICATE = 'use of kubernetes.io/kube-apiserver-client signer with system:masters group is not allowed';

/** OpenShift's tests (openshift/verification-tests). */
export const providedRatio = (ratio: number): string => `but provided ratio is ${ratio.toFixed(6)}`;

/** Tekton (tektoncd/pipeline), KubeVirt (kubevirt/kubevirt) and Jenkins (jenkinsci/kubernetes-plugin) wait, and try again. */
export const OVER_QUOTA = 'exceeded quota';

/** OpenShift's operators (openshift/library-go) try again. */
export const QUOTA_UNKNOWN = 'status unknown for quota';

/** Capsule (projectcapsule/capsule) skips the namespace. */
export const TERMINATING = 'because it is being terminated';

/** Kyverno (kyverno/kyverno) parses a violation of the restricted level, and its tests hold these four. */
export const MUST_NOT_ESCALATE = 'must set securityContext.allowPrivilegeEscalation=false';
export const MUST_DROP_ALL = 'must set securityContext.capabilities.drop=["ALL"]';
export const MUST_NOT_BE_ROOT = 'must set securityContext.runAsNonRoot=true';
export const MUST_SET_SECCOMP = 'must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"';
