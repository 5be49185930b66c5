import type { Rule } from '../../../model/validation/field.ts';
import { dnsSubdomain } from '../../../model/validation/names.ts';

/** The end of the name of each webhook configuration, policy and binding that comes from a file. */
export const STATIC_SUFFIX = '.static.k8s.io';

export const configurationName: Rule<string> = (name) => {
  dnsSubdomain(name);
  if (name.value.endsWith(STATIC_SUFFIX) && name.scope.features.has('ManifestBasedAdmissionControlConfig'))
    name.invalid(`a name that ends in ${STATIC_SUFFIX} is kept for manifests in the server's files`);
};
