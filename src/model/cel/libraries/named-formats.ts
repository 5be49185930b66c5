// `format.dns1123Label().validate(text)` gives an optional list of complaints.

import { isRequestUrl } from '../../../base/url.ts';
import type { Rule } from '../../validation/field.ts';
import { dns1035Label, dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../validation/names.ts';
import { flawsBy } from '../../validation/rules.ts';
import { listOf, namedType, optionalOf, STRING } from '../types.ts';
import { ValueList } from '../values/collections.ts';
import { parseTimestamp } from '../values/time.ts';
import { Boxed, Optional, type Value } from '../values/value.ts';
import { func, method, type Overload, scan, since } from './overload.ts';

const FORMAT = namedType<Format>('kubernetes.NamedFormat');
/** What matching the longest of their patterns costs for each ten characters. */
const PATTERN_COST = 32;

class Format extends Boxed {
  readonly typeName: string = FORMAT.name;

  constructor(readonly complaintsOf: (text: string) => string[]) {
    super();
  }

  equals(other: Value): boolean {
    return other === this;
  }
}

/** The start of a generated name may end with a dash. */
const prefixOf = ({ complaintsOf }: Format): Format => new Format((text) => complaintsOf(text.replace(/.-$/s, 'a')));
const ruled = (rule: Rule<string>): Format => new Format((text) => flawsBy(rule, text));
const tested = (accepts: (text: string) => boolean, description: string): Format =>
  new Format((text) => (accepts(text) ? [] : [`must be ${description}`]));

const label = ruled(dnsLabel);
const subdomain = ruled(dnsSubdomain);
const letterLabel = ruled(dns1035Label);
const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text);

const FORMATS = new Map(
  Object.entries({
    dns1123Label: label,
    dns1123Subdomain: subdomain,
    dns1035Label: letterLabel,
    dns1123LabelPrefix: prefixOf(label),
    dns1123SubdomainPrefix: prefixOf(subdomain),
    dns1035LabelPrefix: prefixOf(letterLabel),
    qualifiedName: ruled(qualifiedName),
    labelValue: ruled(labelValue),
    uri: tested(isRequestUrl, 'an absolute URL or path'),
    uuid: tested((text) => /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text), 'a UUID'),
    byte: tested(isBase64, 'base64'),
    date: tested((text) => parseTimestamp(`${text}T00:00:00Z`) !== undefined, 'a date such as 2000-01-31'),
    datetime: tested((text) => parseTimestamp(text.toUpperCase()) !== undefined, 'an RFC 3339 timestamp'),
  }),
);

function validate({ complaintsOf }: Format, text: string): Optional {
  const complaints = complaintsOf(text);
  return new Optional(complaints.length === 0 ? undefined : new ValueList(complaints));
}

export const namedFormats: Overload[] = since(31, [
  ...Array.from(FORMATS, ([name, format]) => func(`format.${name}`, [], FORMAT, () => format)),
  func('format.named', [STRING], optionalOf(FORMAT), (name) => new Optional(FORMATS.get(name))),
  method('validate', [FORMAT, STRING], optionalOf(listOf(STRING)), validate, {
    cost: (_format, size) => scan(size) * PATTERN_COST,
  }),
]);
