// The PEM inside this group's kinds. A CertificateSigningRequest's two fields are bytes, and so come as base64.

import { X509Certificate } from 'node:crypto';
import { messageOf } from '../../../base/errors.ts';
import { NOT_A_REQUEST } from '../../../base/phrases/fields.ts';
import { readSigningRequest } from '../../../config/pki/signing-request.ts';
import type { Names } from '../../../config/pki/subject.ts';

interface Block {
  readonly label: string;
  readonly hasHeaders: boolean;
  readonly der: Buffer;
}

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const BEGIN = '-----BEGIN ';
/** A whole block. No line inside it looks like the edge of another, which Go's releases would read in different ways. */
const BLOCK = /^-----BEGIN ([^\n]*)-----[ \t]*\r?\n(.*?)(?<=\n)-----END \1-----[ \t]*(?:\r?\n|$)/s;

function blockAt(text: string): Block | undefined {
  const end = text.indexOf('-----END ');
  const lineEnd = text.indexOf('\n', end);
  const [, label, inside = ''] = (end > 0 && BLOCK.exec(lineEnd < 0 ? text : text.slice(0, lineEnd + 1))) || [];
  const lines = inside.split('\n');
  const headerCount = lines.findIndex((line) => !line.includes(':'));
  const encoded = lines
    .slice(headerCount)
    .join('')
    .replace(/[ \t\r]/g, '');
  if (label === undefined || encoded.length % 4 !== 0 || !BASE64.test(encoded)) return undefined;
  return { label, hasHeaders: headerCount > 0, der: Buffer.from(encoded, 'base64') };
}

/** One entry for each beginning of a block, which is undefined if that block is damaged. Text between blocks is passed over. */
function blocksIn(text: string, encoding: BufferEncoding = 'base64'): (Block | undefined)[] {
  const pieces = Buffer.from(text, encoding).toString('latin1').split(BEGIN);
  const isAtLineStart = (index: number): boolean => pieces[index]?.endsWith('\n') || (index === 0 && pieces[0] === '');
  return pieces.slice(1).map((piece, index) => (isAtLineStart(index) ? blockAt(BEGIN + piece) : undefined));
}
/** Throws an Error that says why, unless this is a well-formed request that is signed with its own key. */
export function parseRequest(base64: string | null | undefined): Names {
  // A damaged first block is refused, not passed over: the signer might be able to read it.
  const [block] = blocksIn(base64 ?? '');
  if (block?.label !== 'CERTIFICATE REQUEST') throw new Error(`${NOT_A_REQUEST}, and that block must come first`);
  try {
    return readSigningRequest(block.der);
  } catch (error) {
    throw new Error(`must be a certificate request, but ${messageOf(error)}`);
  }
}

/** Says what is wrong with an issued certificate and its chain, if anything. */
export function certificateProblem(base64: string | undefined): string | undefined {
  if (!base64) return undefined;
  const blocks = blocksIn(base64).filter((block) => block !== undefined);
  if (blocks.length === 0) return 'must hold at least one PEM certificate';
  if (blocks.some(({ label, hasHeaders }) => label !== 'CERTIFICATE' || hasHeaders))
    return 'must hold only CERTIFICATE blocks, without headers';
  try {
    for (const { der } of blocks) new X509Certificate(der);
    return undefined;
  } catch (error) {
    return `must hold valid certificates: ${messageOf(error)}`;
  }
}

/** For each block of a text, its certificate or else what is wrong with it. */
export function readCertificates(text: string): (X509Certificate | string)[] {
  const blocks = blocksIn(text, 'utf8').filter((block) => block !== undefined);
  return blocks.map(({ label, hasHeaders, der }) => {
    if (label !== 'CERTIFICATE' || hasHeaders) return 'must be a CERTIFICATE block without headers';
    try {
      return new X509Certificate(der);
    } catch {
      return 'is not a valid X.509 certificate';
    }
  });
}
