// A set of root certificates that pods can mount, which may belong to a signer.
import type { ClusterTrustBundle } from '../../../model/schema/types/certificates-v1.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { dnsSubdomain } from '../../../model/validation/names.ts';
import { immutable } from '../../../model/validation/rules.ts';
import { signerName } from '../../../model/validation/signers.ts';
import { column, nameColumn } from '../../../rest/columns.ts';
import { beta, defineKind, stable } from '../../../rest/kind.ts';
import { readCertificates } from './pem.ts';

const MAX_BYTES = 1024 * 1024;

/** The bundles of `example.com/pods` are named `example.com:pods:…`, so that no two signers can want one name. */
const bundleName: Rule<string> = (name) => {
  const signer = (name.scope.object as ClusterTrustBundle).spec.signerName;
  const prefix = signer ? `${signer.replaceAll('/', ':')}:` : '';
  if (!signer && name.value.includes(':')) name.invalid('may have a ":" only with spec.signerName');
  else if (!name.value.startsWith(prefix)) name.invalid(`must begin with ${prefix}, after its signer`);
  else dnsSubdomain(name.with(name.value.slice(prefix.length)));
};

function checkAnchors(bundle: Field<string>): void {
  if (Buffer.byteLength(bundle.value) > MAX_BYTES) return void bundle.tooLong(MAX_BYTES);
  const hidden = bundle.with('<value omitted>');
  const entries = readCertificates(bundle.value);
  const flaws = entries.flatMap((entry, index) =>
    typeof entry === 'string' ? `entry ${index} ${entry}` : entry.ca ? [] : `entry ${index} must be the certificate of a CA`,
  );
  for (const flaw of flaws) hidden.invalid(flaw);
  if (flaws.length > 0) return;
  if (entries.length === 0) hidden.invalid('must hold at least one PEM certificate');
  const positions = new Map<string, number[]>();
  for (const [index, entry] of entries.entries()) {
    const same = positions.get(String(entry)) ?? [];
    positions.set(String(entry), same);
    same.push(index);
  }
  for (const same of positions.values()) if (same.length > 1) hidden.invalid(`the entries ${same.join(', ')} are the same`);
}

export const clusterTrustBundle = defineKind<ClusterTrustBundle>({
  apiVersion: 'certificates.k8s.io/v1',
  kind: 'ClusterTrustBundle',
  resource: 'clustertrustbundles',
  isNamespaced: false,
  needs: 'ClusterTrustBundle',
  versions: [stable(37), beta('v1beta1', 34, { optional: { since: 33, until: 39 } })],
  name: bundleName,
  needsQualifiedFinalizers: true,
  needsResourceVersion: true,

  validate(bundle, { old }) {
    const spec = bundle.at('spec');
    if (spec.value.signerName) spec.at('signerName').check(signerName);
    if (old && spec.value.signerName !== old.spec.signerName) bundle.at('metadata').at('name').check(bundleName);
    if (spec.value.trustBundle !== old?.spec.trustBundle) checkAnchors(spec.at('trustBundle'));
  },
  validateUpdate: (bundle, old) => immutable(bundle.at('spec'), old.spec, 'signerName'),

  selectable: { 'spec.signerName': ({ spec }) => spec.signerName ?? '' },
  columns: [nameColumn, column('SignerName', 'The signer that it belongs to.', ({ spec }) => spec.signerName || '<none>')],
});
