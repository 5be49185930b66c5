// A kubelet's request for a certificate of one of its pods. It is declared as v1beta1, which has all of v1's fields and two more.
import { isEqual } from '../../../base/json.ts';
import { keepMetadata } from '../../../kinds/keep-metadata.ts';
import type { PodCertificateRequest as Request } from '../../../model/schema/types/certificates-v1beta1.ts';
import { dnsSubdomain } from '../../../model/validation/names.ts';
import { immutable } from '../../../model/validation/rules.ts';
import { column, nameColumn } from '../../../rest/columns.ts';
import { beta, defineKind, stable } from '../../../rest/kind.ts';
import { mayForSigner } from './signers.ts';

const rules = () => import('./pod-request-rules.ts');
const same = (request: Request): Request => request;

export const podCertificateRequest = defineKind<Request>({
  apiVersion: 'certificates.k8s.io/v1beta1',
  kind: 'PodCertificateRequest',
  resource: 'podcertificaterequests',
  isNamespaced: true,
  needs: 'PodCertificateRequest',
  versions: [
    { ...stable(37), conversion: { toDeclared: same, fromDeclared: same } },
    beta('v1beta1', 34, { optional: { since: 35, until: 39 } }),
  ],
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  needsResourceVersion: true,

  defaults({ spec }) {
    spec.maxExpirationSeconds ??= 24 * 3600;
  },
  validate: async (request, { old }) => (old ? undefined : (await rules()).checkSpec(request.at('spec'))),
  validateUpdate: (request, old) => immutable(request, old, 'spec'),

  status: {
    prepare: keepMetadata,
    async validate(request, old, { core, caller }) {
      (await rules()).checkStatus(request.at('status'), old, core.clock.now());
      if (request.scope.problems.length > 0 || isEqual(request.value.status, old.status)) return;
      if (await mayForSigner(core, caller.user, 'sign', old.spec.signerName)) return;
      request.at('spec').at('signerName').forbidden(`user "${caller.user.name}" needs the right to sign for this signer`);
    },
  },

  selectable: {
    'spec.signerName': ({ spec }) => spec.signerName,
    'spec.podName': ({ spec }) => spec.podName,
    'spec.nodeName': ({ spec }) => spec.nodeName,
  },
  indexedBy: 'spec.nodeName',
  columns: [
    nameColumn,
    column('PodName', 'The pod that the certificate is for.', ({ spec }) => spec.podName),
    column('ServiceAccountName', 'The service account of that pod.', ({ spec }) => spec.serviceAccountName),
    column('NodeName', 'The node that it runs on.', ({ spec }) => spec.nodeName),
    column('SignerName', 'The signer that is asked.', ({ spec }) => spec.signerName),
    column('State', 'How the request ended, if it has.', ({ status }) => status.conditions?.[0]?.type ?? 'Pending'),
  ],
});
