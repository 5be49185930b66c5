// The sources of a projected volume that give a pod certificates: those that it should trust, and its own.
import type { ClusterTrustBundleProjection, PodCertificateProjection } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { between, fields, flawsBy, oneOf, orZero, required, unlessBlank } from '../../model/validation/rules.ts';
import { isKubernetesSigner, signerName, userAnnotations } from '../../model/validation/signers.ts';
import { filePath } from './paths.ts';

const HOUR = 3600;
export const CERTIFICATE_PATHS = ['credentialBundlePath', 'keyPath', 'certificateChainPath'] as const;

/** The bundle of a signer is named after it, as in `example.com:pods:roots`. */
const bundleName: Rule<string> = (name) => {
  for (const flaw of flawsBy(dnsSubdomain, name.value.slice(name.value.lastIndexOf(':') + 1))) name.invalid(flaw);
};

export const clusterTrustBundle: Rule<ClusterTrustBundleProjection> = fields<ClusterTrustBundleProjection>(
  { path: filePath },
  (source) => {
    const [name, signer] = [source.at('name'), source.at('signerName')];
    if (name.value !== undefined && signer.value !== undefined) source.invalid('may have only one of name and signerName');
    else if (name.value !== undefined) {
      if (name.value === '') name.required();
      name.check(bundleName);
      if (source.value.labelSelector) source.at('labelSelector').invalid('may only be set with signerName');
    } else if (signer.value !== undefined) {
      if (signer.value === '') signer.required();
      signer.check(required(signerName));
      source.at('labelSelector').check(labelSelector);
    } else source.required('must have name or signerName');
  },
);

export const podCertificate: Rule<PodCertificateProjection> = fields<PodCertificateProjection>(
  {
    signerName: required(signerName),
    userAnnotations,
    keyType: orZero('', oneOf('RSA3072', 'RSA4096', 'ECDSAP256', 'ECDSAP384', 'ECDSAP521', 'ED25519')),
    credentialBundlePath: unlessBlank(filePath),
    keyPath: unlessBlank(filePath),
    certificateChainPath: unlessBlank(filePath),
  },
  (source) => {
    const isBuiltIn = isKubernetesSigner(source.value.signerName ?? '');
    source.at('maxExpirationSeconds').check(between(HOUR, (isBuiltIn ? 1 : 91) * 24 * HOUR));
    if (CERTIFICATE_PATHS.every((name) => !source.value[name]))
      source.required(`must have one of ${CERTIFICATE_PATHS.join(', ')}`);
  },
);
