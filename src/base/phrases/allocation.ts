// What programs look for when a Service cannot have the address or the node port that it asks for.

/** Velero (vmware-tanzu/velero) restores the Service without its node ports, and vCluster (loft-sh/vcluster) tries another. */
export const alreadyAllocated = (noun: string): string => `provided ${noun} is already allocated`;

/** vCluster learns from these two which addresses a cluster lacks. */
export const OUT_OF_RANGE = 'is not in the valid range';
export const NO_SUCH_NETWORK = 'the provided network does not match the current range';

/** vCluster's installer asks for a wrong address on purpose, and takes all that follows this as the cluster's range. */
export const rangeOf = (noun: string, range: string): string => `The range of valid ${noun}s is ${range}`;
