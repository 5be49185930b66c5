// The shapes that names have across the API. These run on every write: each is a length check and one linear pattern.

import { LEADING_DOTS } from '../../base/phrases/fields.ts';
import {
  EMPTY_NAME_PART,
  HAS_DOTS,
  longerThan,
  mayNotContain,
  NO_LETTER,
  NOT_A_1035_LABEL,
  NOT_A_CONFIG_KEY,
  NOT_A_LABEL,
  NOT_A_LABEL_VALUE,
  NOT_A_NAME_PART,
  NOT_A_SUBDOMAIN,
} from '../../base/phrases/names.ts';
import type { Rule } from './field.ts';

const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const NAME_PART = /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/;
const CONFIG_KEY = /^[-\w.]+$/;
const URL_PATH = /^[-\w/.~%!$&'()*+,;=:]+$/;

export const isDnsLabel = (text: string): boolean => text.length <= 63 && DNS_LABEL.test(text);
export const isDnsSubdomain = (text: string): boolean => text.length <= 253 && DNS_SUBDOMAIN.test(text);
const isDns1035Label = (text: string): boolean => isDnsLabel(text) && text >= 'a';
export const isLabelValue = (text: string): boolean => text === '' || isNamePart(text);
export const isPathSegment = (text: string): boolean => text !== '.' && text !== '..' && !/[/%]/.test(text);

const isNamePart = (text: string): boolean => text.length <= 63 && NAME_PART.test(text);

/** `name` or `example.com/name`, as the key of a label is. */
export function isQualifiedName(text: string): boolean {
  const slash = text.indexOf('/');
  return slash < 0 ? isNamePart(text) : isDnsSubdomain(text.slice(0, slash)) && isNamePart(text.slice(slash + 1));
}

export function isPortName(text: string): boolean {
  return text.length <= 15 && DNS_LABEL.test(text) && /[a-z]/.test(text) && !text.includes('--');
}

export function isConfigKey(text: string): boolean {
  return text.length <= 253 && CONFIG_KEY.test(text) && text !== '.' && !text.startsWith('..');
}

const ENDS = 'beginning and ending with a letter or digit';

type Flaw = string | false;

/** Gives a cause for each flaw of a name. Valid names pass one quick test, and skip the search for flaws. */
function shape(isValid: (text: string) => boolean, flawsOf: (text: string) => Flaw[]): Rule<string> {
  return (field) => {
    if (isValid(field.value)) return;
    for (const flaw of flawsOf(field.value)) if (flaw) field.invalid(flaw);
  };
}

const overLength = (text: string, max: number): Flaw => Buffer.byteLength(text) > max && longerThan(max);
const inPart = (part: string, flaw: Flaw): Flaw => flaw && `${part} part ${flaw}`;

/** A pattern is tried on the start alone, since a very long text would overflow the stack of its matcher. */
const breaks = (pattern: RegExp, text: string): boolean => !pattern.test(text.slice(0, 4096));

const subdomainFlaws = (text: string): Flaw[] => [
  overLength(text, 253),
  breaks(DNS_SUBDOMAIN, text) && `${NOT_A_SUBDOMAIN}, '-' or '.', each part ${ENDS}`,
];

export const dnsSubdomain: Rule<string> = shape(isDnsSubdomain, subdomainFlaws);

export const dnsLabel: Rule<string> = shape(isDnsLabel, (text) => [
  overLength(text, 63),
  breaks(DNS_LABEL, text) && (breaks(DNS_SUBDOMAIN, text) ? `${NOT_A_LABEL} or '-', ${ENDS}` : HAS_DOTS),
]);

export const dns1035Label: Rule<string> = shape(isDns1035Label, (text) => [
  overLength(text, 63),
  (breaks(DNS_LABEL, text) || text < 'a') && `${NOT_A_1035_LABEL} or '-', beginning with a letter and not ending with '-'`,
]);

export const qualifiedName: Rule<string> = shape(isQualifiedName, (text) => {
  const parts = text.split('/', 3);
  if (parts.length > 2) return ["a qualified name must consist of a name, after at most one prefix such as 'example.com/'"];
  const [name = '', prefix] = parts.reverse();
  const ofPrefix = prefix === undefined ? [] : prefix === '' ? ['must be non-empty'] : subdomainFlaws(prefix);
  return [
    ...ofPrefix.map((flaw) => inPart('prefix', flaw)),
    name === '' ? EMPTY_NAME_PART : inPart('name', overLength(name, 63)),
    breaks(NAME_PART, name) && `${NOT_A_NAME_PART}, '-', '_' or '.', ${ENDS}`,
  ];
});

export const labelValue: Rule<string> = shape(isLabelValue, (text) => [
  overLength(text, 63),
  breaks(NAME_PART, text) && `${NOT_A_LABEL_VALUE}, '-', '_' or '.', ${ENDS}`,
]);

export const pathSegment: Rule<string> = shape(isPathSegment, (text) => [
  (text === '.' || text === '..') && `may not be '${text}'`,
  ...['/', '%'].map((character) => text.includes(character) && mayNotContain(character)),
]);

export const portName: Rule<string> = shape(isPortName, (text) => [
  overLength(text, 15),
  !/[a-z]/.test(text) && `${NO_LETTER}, or be a number without quotes`,
  (breaks(DNS_LABEL, text) || text.includes('--')) &&
    "must be lowercase letters, digits or '-', with '-' neither doubled nor at an end",
]);

export const configKey: Rule<string> = shape(isConfigKey, (text) => [
  overLength(text, 253),
  !CONFIG_KEY.test(text) && `${NOT_A_CONFIG_KEY}, '-', '_' or '.'`,
  text === '.' || text === '..' ? `must not be '${text}'` : text.startsWith('..') && LEADING_DOTS,
]);

/** Such as `example.com/a/b`. */
export const domainPrefixedPath: Rule<string> = (field) => {
  const slash = field.value.indexOf('/');
  if (field.value === '') field.required();
  else if (slash > 0 && slash < field.value.length - 1 && !isDnsSubdomain(field.value.slice(0, slash)))
    dnsSubdomain(field.with(field.value.slice(0, slash)));
  else if (slash <= 0 || !URL_PATH.test(field.value.slice(slash + 1)))
    field.invalid("must be a lowercase domain and a URL path, such as 'example.com/name'");
};

/** A domain of two or more labels, which may end with a dot. */
export const fullyQualifiedDomain: Rule<string> = (field) => {
  const domain = field.value.replace(/\.$/, '');
  if (field.value === '') field.required();
  else if (!isDnsSubdomain(domain)) dnsSubdomain(field.with(domain));
  else if (!domain.includes('.') || !domain.split('.').every(isDnsLabel))
    field.invalid("must be a lowercase domain of two or more labels, such as 'example.com'");
};

/** The name of a CSI or device driver: a short subdomain, in any case. */
export const driverName: Rule<string> = (field) => {
  if (field.value === '') field.required();
  if (Buffer.byteLength(field.value) > 63) field.tooLong(63);
  field.with(field.value.toLowerCase()).check(dnsSubdomain);
};

/** A subdomain, which may begin with `*.`. */
export const wildcardSubdomain: Rule<string> = shape(
  (text) => text.length <= 253 && isDnsSubdomain(text.replace(/^\*\./, '')),
  (text) =>
    text.includes('*')
      ? ["must be '*.' and a lowercase subdomain, such as '*.example.com', in at most 253 characters"]
      : subdomainFlaws(text),
);
