// The subject of a certificate or a signing request, read as Go reads it: a signer and a real server will read it next.
import { isUtf8 } from 'node:buffer';
import { type Element, itemsOf, objectIdentifierOf, TAG } from './der-reader.ts';

const COMMON_NAME = '2.5.4.3';
const ORGANIZATION = '2.5.4.10';
const KUBERNETES_UID = '1.3.6.1.4.1.57683.2';

export interface Names {
  /** The last one, if there are several. */
  readonly commonName: string;
  readonly organizations: readonly string[];
  readonly uids: readonly string[];
}

function matching(pattern: RegExp): (bytes: Buffer) => string | undefined {
  return (bytes) => (pattern.test(bytes.toString('latin1')) ? bytes.toString('latin1') : undefined);
}

/** Go drops one terminator, so `system:masters\0` is that group. Its releases disagree about surrogates. */
function fromBmp(bytes: Buffer): string | undefined {
  const text = bytes.length % 2 === 0 ? Buffer.from(bytes).swap16().toString('utf16le') : undefined;
  return text === undefined || /[\ud800-\udfff]/.test(text) ? undefined : text.replace(/\0$/, '');
}

/** By tag: UTF8String, NumericString, PrintableString, T61String, IA5String and BMPString. Each gives nothing for bad bytes. */
const STRING_TYPES = new Map<number, (bytes: Buffer) => string | undefined>([
  [12, (bytes) => (isUtf8(bytes) ? bytes.toString() : undefined)],
  [18, matching(/^[\d ]*$/)],
  [19, matching(/^[A-Za-z\d '()+,./:=?*&-]*$/)],
  [20, (bytes) => bytes.toString('latin1')],
  [22, matching(/^[^\x80-\xff]*$/)],
  [30, fromBmp],
]);

/** Throws for a name that readers could take in different ways. */
export function readSubject(name: Element | undefined): Names {
  const found = new Map<string, string[]>([COMMON_NAME, ORGANIZATION, KUBERNETES_UID].map((type) => [type, []]));
  for (const attribute of itemsOf(name).flatMap((set) => itemsOf(set, TAG.set))) {
    const [type, value, ...more] = itemsOf(attribute);
    const values = found.get(objectIdentifierOf(type));
    if (!value || more.length > 0) throw new Error('an attribute of its subject must be a type and one value');
    const decode = STRING_TYPES.get(value.tag);
    if (!decode && !values) continue;
    // Go would pass over a name of another type, and other signers would copy it into the certificate.
    const text = decode?.(value.contents);
    if (text === undefined) throw new Error('its subject has a value that is not valid text: write names as UTF8String');
    values?.push(text);
  }
  const [commonNames = [], organizations = [], uids = []] = found.values();
  return { commonName: commonNames.at(-1) ?? '', organizations, uids };
}
