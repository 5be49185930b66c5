// The names of certificate signers, and of the trust bundles that belong to them.
import type { Rule } from './field.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from './names.ts';
import { maxBytes } from './rules.ts';

const MAX_ANNOTATION_BYTES = 256 * 1024;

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

export const isKubernetesSigner = (name: string): boolean => /^(?:[^/]*\.)?kubernetes\.io\//.test(name);

/** What a pod's author passes on to a signer. Each key has the domain of whoever gives it a meaning. */
export const userAnnotations: Rule<Readonly<Record<string, string>>> = (field) => {
  let bytes = 0;
  for (const [key, value] of Object.entries(field.value)) {
    if (key.includes('/')) qualifiedName(field.with(key.toLowerCase()));
    else field.with(key).invalid('a key needs a domain, as in example.com/name');
    bytes += Buffer.byteLength(key + value);
  }
  if (bytes > MAX_ANNOTATION_BYTES) field.tooLong(MAX_ANNOTATION_BYTES);
};
