// The shapes that names have across the API. These run on every write: each is a length check and one linear pattern.
import type { Rule } from './field.ts';
import { satisfies } from './rules.ts';

const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$/;
const NAME_PART = /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/;
const CONFIG_KEY = /^[-\w.]+$/;
const URL_PATH = /^[-\w/.~%!$&'()*+,;=:]+$/;

export const isDnsLabel = (text: string): boolean => text.length <= 63 && DNS_LABEL.test(text);
export const isDnsSubdomain = (text: string): boolean => text.length <= 253 && DNS_SUBDOMAIN.test(text);
export const isDns1035Label = (text: string): boolean => isDnsLabel(text) && text >= 'a';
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
const NAME_PART_SHAPE = `at most 63 letters, digits, '-', '_' or '.', ${ENDS}`;

export const dnsLabel: Rule<string> = satisfies(
  isDnsLabel,
  `must be a lowercase RFC 1123 label: at most 63 lowercase letters, digits or '-', ${ENDS}`,
);

export const dnsSubdomain: Rule<string> = satisfies(
  isDnsSubdomain,
  `must be a lowercase RFC 1123 subdomain: at most 253 lowercase letters, digits, '-' or '.', each part ${ENDS}`,
);

export const dns1035Label: Rule<string> = satisfies(
  isDns1035Label,
  "must be a DNS-1035 label: at most 63 lowercase letters, digits or '-', beginning with a letter and not ending with '-'",
);

export const qualifiedName: Rule<string> = satisfies(
  isQualifiedName,
  `must be ${NAME_PART_SHAPE}, after an optional DNS prefix such as 'example.com/'`,
);

export const labelValue: Rule<string> = satisfies(isLabelValue, `a label value must be empty, or ${NAME_PART_SHAPE}`);

export const pathSegment: Rule<string> = satisfies(isPathSegment, "may not be '.' or '..', and may not contain '/' or '%'");

export const portName: Rule<string> = satisfies(
  isPortName,
  "must be at most 15 lowercase letters, digits or '-', with at least one letter, and with '-' neither doubled nor at an end",
);

export const configKey: Rule<string> = satisfies(
  isConfigKey,
  "must be 1 to 253 letters, digits, '-', '_' or '.', and may neither be '.' nor begin with '..'",
);

/** Such as `example.com/a/b`. */
export const domainPrefixedPath: Rule<string> = (field) => {
  const slash = field.value.indexOf('/');
  if (field.value === '') field.required();
  else if (slash < 0 || !isDnsSubdomain(field.value.slice(0, slash)) || !URL_PATH.test(field.value.slice(slash + 1)))
    field.invalid("must be a lowercase domain and a URL path, such as 'example.com/name'");
};

/** A domain of two or more labels, which may end with a dot. */
export const fullyQualifiedDomain: Rule<string> = (field) => {
  const domain = field.value.replace(/\.$/, '');
  if (field.value === '') field.required();
  else if (!isDnsSubdomain(domain) || !domain.includes('.') || !domain.split('.').every(isDnsLabel))
    field.invalid("must be a lowercase domain of two or more labels, such as 'example.com'");
};

/** The name of a CSI or device driver: a short subdomain, in any case. */
export const driverName: Rule<string> = (field) => {
  if (field.value === '') field.required();
  if (Buffer.byteLength(field.value) > 63) field.tooLong(63);
  field.with(field.value.toLowerCase()).check(dnsSubdomain);
};

/** A subdomain, which may begin with `*.`. */
export const wildcardSubdomain: Rule<string> = satisfies(
  (text) => text.length <= 253 && isDnsSubdomain(text.replace(/^\*\./, '')),
  "must be a lowercase RFC 1123 subdomain, which may begin with '*.', such as '*.example.com'",
);
