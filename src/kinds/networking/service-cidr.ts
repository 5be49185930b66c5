// A range from which Services get their cluster IPs.

import { parseCidr } from '../../base/ip.ts';
import { clone } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { ServiceCIDR } from '../../model/schema/types/networking-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { canonicalCidr, oneRangePerFamily } from '../../model/validation/ip.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { each, required } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { beta, defineKind, type Part, stable } from '../../rest/kind.ts';
import { keepMetadata } from '../keep-metadata.ts';

const ranges: Rule<readonly string[]> = (list) => {
  if (list.value.length <= 2) list.check(each(canonicalCidr));
  if (list.value.length > 2 || list.value.every(parseCidr)) oneRangePerFamily(list);
};

/** The only change allowed is from one family to two. */
function checkChange(list: Field<string[] | undefined>, old: string[]): void {
  const now = list.items();
  const gainsFamily = old.length === 1 && now.length === 2;
  if (gainsFamily) list.check(ranges);
  if (now.length !== old.length && !gainsFamily) list.invalid(IMMUTABLE);
  else for (const [position, range] of old.entries()) if (now[position]?.value !== range) now[position]?.invalid(IMMUTABLE);
}

const status: Part<ServiceCIDR> = {
  ignored: [],
  prepare(object, write) {
    object.spec = clone(write.old.spec);
    keepMetadata(object, write);
  },
};

export const serviceCidr = defineKind<ServiceCIDR>({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'ServiceCIDR',
  resource: 'servicecidrs',
  isNamespaced: false,
  versions: [stable(33), beta('v1beta1', 31)],
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  validate(object, { old }) {
    const list = object.at('spec').at('cidrs');
    if (old) checkChange(list, old.spec.cidrs ?? []);
    else list.check(required(ranges));
  },

  status: { ...status, ignored: [['spec']] },
  // Without the gate, a write of the whole object changes the status too.
  without: { ServiceCIDRStatusFieldWiping: { status: undefined, subresources: { status } } },

  columns: [nameColumn, column('CIDRs', 'Its ranges.', ({ spec }) => spec.cidrs?.join(',') ?? ''), ageColumn],
});
