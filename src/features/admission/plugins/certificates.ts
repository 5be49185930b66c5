// The plugins that guard certificate signing requests and trust bundles.

import { parseRequest } from '../../../access/kinds/certificates/pem.ts';
import { mayForSigner } from '../../../access/kinds/certificates/signers.ts';
import { messageOf } from '../../../base/errors.ts';
import { isEqual } from '../../../base/json.ts';
import { MASTERS_CERTIFICATE } from '../../../base/phrases/access.ts';
import type { Names } from '../../../config/pki/subject.ts';
import type { CertificateSigningRequest, ClusterTrustBundle } from '../../../model/schema/types/certificates-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { created, refusal } from '../requests.ts';

const resources = ['certificatesigningrequests.certificates.k8s.io'];

async function demandOverSigner(core: Core, request: AdmissionRequest, verb: string): Promise<void> {
  const { signerName } = (request.old as CertificateSigningRequest).spec;
  if (await mayForSigner(core, request.caller.user, verb, signerName)) return;
  throw refusal(request, `user not permitted to ${verb} requests with signerName ${JSON.stringify(signerName)}`);
}

export function subjectOf(request: AdmissionRequest, { spec }: CertificateSigningRequest): Names {
  try {
    return parseRequest(spec.request);
  } catch (error) {
    throw refusal(request, `spec.request ${messageOf(error)}`);
  }
}

export const certificateApproval = (core: Core): AdmissionPlugin => ({
  resources,
  validate: (request) => (request.subresource === 'approval' ? demandOverSigner(core, request, 'approve') : undefined),
});

export const certificateSigning = (core: Core): AdmissionPlugin => ({
  resources,
  validate(request: AdmissionRequest<CertificateSigningRequest>) {
    const isSigning = request.subresource === 'status' && !isEqual(request.object?.status, request.old?.status);
    return isSigning ? demandOverSigner(core, request, 'sign') : undefined;
  },
});

export const certificateSubjectRestriction = (): AdmissionPlugin => ({
  resources,
  validate(request) {
    const signingRequest = created<CertificateSigningRequest>(request);
    if (signingRequest?.spec.signerName !== 'kubernetes.io/kube-apiserver-client') return;
    if (subjectOf(request, signingRequest).organizations.includes('system:masters')) {
      throw refusal(request, `${MASTERS_CERTIFICATE}: such a certificate could never be revoked`);
    }
  },
});

/** All of a bundle but what the garbage collector changes. */
function withoutOwners(bundle: ClusterTrustBundle | undefined): object {
  const collected = { ownerReferences: undefined, finalizers: undefined, managedFields: undefined, selfLink: undefined };
  return { ...bundle, metadata: { ...bundle?.metadata, ...collected } };
}

export const clusterTrustBundleAttest = (core: Core): AdmissionPlugin => ({
  resources: ['clustertrustbundles.certificates.k8s.io'],
  async validate(request: AdmissionRequest<ClusterTrustBundle>) {
    const { object, old, caller } = request;
    const signerName = object?.spec.signerName;
    if (!signerName || (old && isEqual(withoutOwners(object), withoutOwners(old)))) return;
    if (!(await mayForSigner(core, caller.user, 'attest', signerName)))
      throw refusal(request, `user not permitted to attest for signerName ${JSON.stringify(signerName)}`);
  },
});
