// The string formats that a CRD's schema can ask for. Each is as strict or as lax as it is in kube-apiserver.
import { isIPv6 } from 'node:net';
import { parseCidr, parseIp } from '../../base/ip.ts';
import { isRequestUrl } from '../../base/url.ts';
import { parseSchemaDuration } from './durations.ts';

type Test = (text: string) => boolean;

const matches =
  (pattern: RegExp): Test =>
  (text) =>
    pattern.test(text);

function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : Number.NaN;
  return !Number.isNaN(time) && new Date(time).getUTCDate() === Number(text.slice(8));
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.split(/t/i, 2);
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[-+]\d\d:\d\d)$/i.test(time);
}

const HOST_CHARACTER = '[0-9\\p{S}\\p{L}]';
const LONE_HOST = new RegExp(`^${HOST_CHARACTER}-?${HOST_CHARACTER}*$`, 'u');
const HOST_LABEL = new RegExp(`^${HOST_CHARACTER}((${HOST_CHARACTER}|-)*${HOST_CHARACTER})?$`, 'u');

function isHostname(text: string): boolean {
  const labels = Buffer.byteLength(text) <= 255 ? text.split('.') : [];
  const last = labels.at(-1) ?? '';
  if (labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  if (labels.length < 2) return LONE_HOST.test(last);
  return /^\p{L}{2,}$/u.test(last) && labels.slice(0, -1).every((label) => HOST_LABEL.test(label));
}

const MAX_EMAIL_LENGTH = 998;
const ATOM = '[^\\s()<>[\\]:;@\\\\,."]+';
const QUOTED = '"(?:[^"\\\\]|\\\\.)*"';
const DOTTED = `${ATOM}(?:\\.${ATOM})*`;
const ADDRESS = `(?:${DOTTED}|${QUOTED})@(?:${DOTTED}|\\[[\\da-f.:]+\\])`;
const EMAIL = new RegExp(`^(?:${ADDRESS}|(?:[^()<>[\\]:;@\\\\,"]|${QUOTED})*<${ADDRESS}>)(?:\\s*\\([^()]*\\))?$`, 'i');

const MAC_GROUPS = /^([\da-f]{2}(?:(?::[\da-f]{2})+|(?:-[\da-f]{2})+)|[\da-f]{4}(?:\.[\da-f]{4})+)$/i;

const isMac: Test = (text) => text.length < 60 && MAC_GROUPS.test(text) && [12, 16, 40].includes(text.replace(/\W/g, '').length);

const uuid = (version: string, variant: string): Test =>
  matches(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, 'i'));

/** Whether the digits have the shape, and their weighted sum is a multiple of the modulus. */
function hasChecksum(digits: string, shape: RegExp, modulus: number, weigh: (digit: number, index: number) => number): boolean {
  if (!shape.test(digits)) return false;
  return [...digits].reduce((sum, digit, index) => sum + weigh(digit === 'X' ? 10 : Number(digit), index), 0) % modulus === 0;
}

const ungrouped = (text: string): string => text.replace(/[-\s]/g, '');
const isIsbn10: Test = (text) => hasChecksum(ungrouped(text), /^\d{9}[\dX]$/, 11, (digit, index) => digit * (index + 1));
const isIsbn13: Test = (text) => hasChecksum(ungrouped(text), /^\d{13}$/, 10, (digit, index) => digit * (index % 2 ? 3 : 1));

const CARD_ISSUERS = /^(4\d{12}(\d{3})?|(5[1-5]|35|65)\d{14}|6011\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800)\d{11})$/;

function isCreditCard(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  const isDoubled = (index: number): boolean => (digits.length - index) % 2 === 0;
  return hasChecksum(digits, CARD_ISSUERS, 10, (digit, index) => (isDoubled(index) ? digit * 2 - (digit > 4 ? 9 : 0) : digit));
}

const OCTET = '\\s*(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)\\s*';

const FORMATS = new Map<string, Test>([
  ['bsonobjectid', matches(/^[\da-f]{24}$/i)],
  ['byte', (text) => text.length % 4 === 0 && /^[a-z\d+/]+={0,2}$/i.test(text)],
  ['cidr', (text) => parseCidr(text) !== undefined],
  ['creditcard', isCreditCard],
  ['date', isDate],
  ['datetime', isDateTime],
  ['duration', (text) => parseSchemaDuration(text) !== undefined],
  ['email', (text) => text.length <= MAX_EMAIL_LENGTH && EMAIL.test(text.trim())],
  ['hexcolor', matches(/^#?([\da-f]{3}){1,2}$/i)],
  ['hostname', isHostname],
  ['ipv4', (text) => text.includes('.') && parseIp(text) !== undefined],
  ['ipv6', (text) => !text.includes('%') && isIPv6(text)],
  ['isbn', (text) => isIsbn10(text) || isIsbn13(text)],
  ['isbn10', isIsbn10],
  ['isbn13', isIsbn13],
  ['mac', isMac],
  ['password', () => true],
  ['rgbcolor', matches(new RegExp(`^rgb\\(${OCTET},${OCTET},${OCTET}\\)$`))],
  ['ssn', matches(/^\d{3}[- ]\d\d[- ]\d{4}$/)],
  ['uri', isRequestUrl],
  ['uuid', uuid('[\\da-f]', '[\\da-f]')],
  ['uuid3', uuid('3', '[\\da-f]')],
  ['uuid4', uuid('4', '[89ab]')],
  ['uuid5', uuid('5', '[89ab]')],
]);

/** Undefined for a format that is not checked. Dashes in its name do not count. */
export const formatTest = (format: string): Test | undefined => FORMATS.get(format.replaceAll('-', ''));
