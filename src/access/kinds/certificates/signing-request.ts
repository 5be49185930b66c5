import { messageOf } from '../../../base/errors.ts';
import type { CertificateSigningRequest, CertificateSigningRequestSpec } from '../../../model/schema/types/certificates-v1.ts';
import type { Rule } from '../../../model/validation/field.ts';
import { dnsLabel, dnsSubdomain } from '../../../model/validation/names.ts';
import { atLeast, each, fields, maxBytes, oneOf, required, satisfies, unique } from '../../../model/validation/rules.ts';
import { ageColumn, column, humanDuration, nameColumn } from '../../../rest/columns.ts';
import { defineKind } from '../../../rest/kind.ts';
import { userInfoOf } from '../../authn/users.ts';
import { parseRequest } from './pem.ts';
import { approval, conditionsOfType, status } from './progress.ts';

type Request = CertificateSigningRequest;

const USAGES = `any, cert sign, client auth, code signing, content commitment, crl sign, data encipherment, decipher only,
  digital signature, email protection, encipher only, ipsec end system, ipsec tunnel, ipsec user, key agreement, key encipherment,
  microsoft sgc, netscape sgc, ocsp signing, s/mime, server auth, signing, timestamping`.split(/,\s+/);

const signerName: Rule<string> = (field) => {
  const [domain = '', path, ...more] = field.value.split('/');
  if (path === undefined || more.length > 0) return field.invalid('must be a domain and a path, such as example.com/signer-name');
  const labels = domain.split('.');
  field.with(domain).check(maxBytes(253));
  for (const label of labels) dnsLabel(field.with(label));
  if (labels.length < 2) field.invalid('must begin with a lowercase domain of two labels or more');
  for (const part of path.split('.')) dnsSubdomain(field.with(part));
  field.check(maxBytes(571));
};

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
