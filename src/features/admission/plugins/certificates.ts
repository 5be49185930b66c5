// The three plugins that guard certificate signing requests.

import { may } from '../../../access/authz/index.ts';
import { parseRequest } from '../../../access/kinds/certificates/pem.ts';
import { messageOf } from '../../../base/errors.ts';
import { isEqual } from '../../../base/json.ts';
import { MASTERS_CERTIFICATE } from '../../../base/phrases/access.ts';
import type { Names } from '../../../config/pki/subject.ts';
import type { CertificateSigningRequest } from '../../../model/schema/types/certificates-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { created, refusal } from '../requests.ts';

const resources = ['certificatesigningrequests.certificates.k8s.io'];

/** The right may be held for the signer itself, or for its whole domain. */
async function demandOverSigner(core: Core, request: AdmissionRequest, verb: string): Promise<void> {
  const { signerName } = (request.old as CertificateSigningRequest).spec;
  for (const name of [signerName, `${signerName.split('/')[0]}/*`]) {
    if (await may(core, request.caller.user, { verb, group: 'certificates.k8s.io', version: '*', resource: 'signers', name }))
      return;
  }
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
