// What test suites expect to read about a malformed name, label or address.

/** The tests of Gardener (gardener/gardener), and OpenShift's (openshift/verification-tests). So is the next. */
export const NOT_A_SUBDOMAIN = 'a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters';
export const NOT_A_LABEL = 'a lowercase RFC 1123 label must consist of lower case alphanumeric characters';

/** The tests of JobSet (kubernetes-sigs/jobset) and of KubeRay (ray-project/kuberay). */
export const NOT_A_1035_LABEL = 'a DNS-1035 label must consist of lower case alphanumeric characters';

/** JobSet rewrites this to say which name of its own is too long. */
export const longerThan = (characters: number): string => `must be no more than ${characters} characters`;

/** The tests of KubeVirt (kubevirt/kubevirt). */
export const HAS_DOTS = 'must not contain dots';

/** The tests of Tilt (tilt-dev/tilt). So is the next. */
export const EMPTY_NAME_PART = 'name part must be non-empty';
export const mayNotContain = (character: string): string => `may not contain '${character}'`;

/** The tests of Kueue (kubernetes-sigs/kueue). So is the next. */
export const NOT_A_NAME_PART = 'name part must consist of alphanumeric characters';
export const NOT_A_LABEL_VALUE = 'a valid label must be an empty string or consist of alphanumeric characters';

/** The tests of kubectl (kubernetes/kubectl). */
export const NOT_A_CONFIG_KEY = 'a valid config key must consist of alphanumeric characters';

/** The tests of Kruise (openkruise/kruise). */
export const NO_LETTER = 'must contain at least one letter';

/** The tests of Karmada (karmada-io/karmada). */
export const NOT_AN_ADDRESS = 'must be a valid IP address';

/** The tests of Gardener. */
export const NOT_A_RANGE = 'must be a valid CIDR';
