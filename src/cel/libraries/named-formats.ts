// `format.dns1123Label().validate(text)` gives an optional list of complaints.
import { isRequestUrl } from '../../api/url.ts';
import { isDns1035Label, isDnsLabel, isDnsSubdomain, isLabelValue, isQualifiedName } from '../../validation/names.ts';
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

  constructor(
    readonly accepts: (text: string) => boolean,
    readonly description: string,
  ) {
    super();
  }

  equals(other: Value): boolean {
    return other === this;
  }
}

/** The start of a generated name may end with a dash. */
function prefixOf({ accepts, description }: Format): Format {
  return new Format((text) => accepts(text.replace(/.-$/s, 'a')), `the start of ${description}`);
}

const label = new Format(isDnsLabel, "a DNS label of at most 63 lower-case letters, digits or '-'");
const subdomain = new Format(isDnsSubdomain, "a DNS name of at most 253 lower-case letters, digits, '-' or '.'");
const letterLabel = new Format(isDns1035Label, 'a DNS label that starts with a letter');
const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text);

const FORMATS = new Map(
  Object.entries({
    dns1123Label: label,
    dns1123Subdomain: subdomain,
    dns1035Label: letterLabel,
    dns1123LabelPrefix: prefixOf(label),
    dns1123SubdomainPrefix: prefixOf(subdomain),
    dns1035LabelPrefix: prefixOf(letterLabel),
    qualifiedName: new Format(isQualifiedName, 'a name with an optional DNS prefix, such as example.com/name'),
    labelValue: new Format(isLabelValue, "a label's value of at most 63 letters, digits, '-', '_' or '.'"),
    uri: new Format(isRequestUrl, 'an absolute URL or path'),
    uuid: new Format((text) => /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text), 'a UUID'),
    byte: new Format(isBase64, 'base64'),
    date: new Format((text) => parseTimestamp(`${text}T00:00:00Z`) !== undefined, 'a date such as 2000-01-31'),
    datetime: new Format((text) => parseTimestamp(text.toUpperCase()) !== undefined, 'an RFC 3339 timestamp'),
  }),
);

function validate({ accepts, description }: Format, text: string): Optional {
  return new Optional(accepts(text) ? undefined : new ValueList([`must be ${description}`]));
}

export const namedFormats: Overload[] = since(31, [
  ...Array.from(FORMATS, ([name, format]) => func(`format.${name}`, [], FORMAT, () => format)),
  func('format.named', [STRING], optionalOf(FORMAT), (name) => new Optional(FORMATS.get(name))),
  method('validate', [FORMAT, STRING], optionalOf(listOf(STRING)), validate, {
    cost: (_format, size) => scan(size) * PATTERN_COST,
  }),
]);
