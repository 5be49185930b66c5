// The names of certificate signers, and of the trust bundles that belong to them.
import type { Rule } from './field.ts';
import { dnsLabel, dnsSubdomain } from './names.ts';
import { maxBytes } from './rules.ts';

export const signerName: Rule<string> = (field) => {
  const [domain = '', path, ...more] = field.value.split('/');
  if (path === undefined || more.length > 0) return field.invalid('must be a domain and a path, such as example.com/signer-name');
  const labels = domain.split('.');
  field.with(domain).check(maxBytes(253));
  for (const label of labels) dnsLabel(field.with(label));
  if (labels.length < 2) field.invalid('must begin with a lowercase domain of two labels or more');
  for (const part of path.split('.')) dnsSubdomain(field.with(part));
  field.check(maxBytes(571));
};
