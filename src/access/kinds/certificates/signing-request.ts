import { messageOf } from '../../../base/errors.ts';
import type { CertificateSigningRequest, CertificateSigningRequestSpec } from '../../../model/schema/types/certificates-v1.ts';
import { atLeast, each, fields, oneOf, required, satisfies, unique } from '../../../model/validation/rules.ts';
import { signerName } from '../../../model/validation/signers.ts';
import { ageColumn, column, humanDuration, nameColumn } from '../../../rest/columns.ts';
import { defineKind } from '../../../rest/kind.ts';
import { userInfoOf } from '../../authn/users.ts';
import { parseRequest } from './pem.ts';
import { approval, conditionsOfType, status } from './progress.ts';

type Request = CertificateSigningRequest;

const USAGES = `any, cert sign, client auth, code signing, content commitment, crl sign, data encipherment, decipher only,
  digital signature, email protection, encipher only, ipsec end system, ipsec tunnel, ipsec user, key agreement, key encipherment,
  microsoft sgc, netscape sgc, ocsp signing, s/mime, server auth, signing, timestamping`.split(/,\s+/);

const spec = fields<CertificateSigningRequestSpec>({
  usages: required(each(oneOf(...USAGES)), unique),
  signerName: required(
    signerName,
    satisfies((name) => name !== 'kubernetes.io/legacy-unknown', 'the legacy signer takes no new requests'),
  ),
  expirationSeconds: atLeast(600),
});

function progressOf(request: Request): string {
  const has = (type: string): boolean => conditionsOfType(request, type).length > 0;
  const decision = ['Denied', 'Approved'].find(has) ?? 'Pending';
  return [decision, has('Failed') && 'Failed', request.status.certificate && 'Issued'].filter(Boolean).join();
}

export const certificateSigningRequest = defineKind<Request>({
  apiVersion: 'certificates.k8s.io/v1',
  kind: 'CertificateSigningRequest',
  resource: 'certificatesigningrequests',
  shortNames: ['csr'],
  isNamespaced: false,
  needsQualifiedFinalizers: true,

  prepare(request, { caller, old }) {
    const { username, uid, groups, extra } = userInfoOf(caller.user);
    request.spec = old?.spec ?? { ...request.spec, username, uid, groups, extra };
  },

  validate(request, { old }) {
    if (old) return;
    try {
      parseRequest(request.value.spec.request);
    } catch (error) {
      request.at('spec').child('request', '<request data>').invalid(messageOf(error));
    }
    request.at('spec').check(spec);
  },

  ignored: [['spec'], ['status']],
  status,
  subresources: { approval },
  selectable: { 'spec.signerName': (request) => request.spec.signerName },
  columns: [
    nameColumn,
    ageColumn,
    column('SignerName', 'The signer that is asked.', (request: Request) => request.spec.signerName || '<none>'),
    column('Requestor', 'The user who made the request.', (request: Request) => request.spec.username ?? ''),
    column('RequestedDuration', 'How long the certificate is to be valid.', ({ spec: { expirationSeconds } }: Request) =>
      expirationSeconds === undefined ? '<none>' : humanDuration(expirationSeconds * 1000),
    ),
    column('Condition', 'How far the request has come.', progressOf),
  ],
});
