// The PEM inside a CertificateSigningRequest. Both fields are bytes, and so come as base64.

import { X509Certificate } from 'node:crypto';
import { messageOf } from '../../api/errors.ts';
import { NOT_A_REQUEST } from '../../api/phrases/fields.ts';

interface Block {
  readonly label: string;
  readonly hasHeaders: boolean;
  readonly der: Buffer;
}

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

/** Text between blocks, and a block that is damaged, are passed over. */
function blocksIn(base64: string): Block[] {
  const blocks: Block[] = [];
  let open: { label: string; lines: string[] } | undefined;
  for (const line of Buffer.from(base64, 'base64')
    .toString('latin1')
    .split('\n')
    .map((raw) => raw.trimEnd())) {
    const label = /^-----BEGIN (.*)-----$/.exec(line)?.[1];
    if (label !== undefined) open = { label, lines: [] };
    else if (open && line === `-----END ${open.label}-----`) {
      const body = open.lines.filter((text) => !text.includes(':'));
      const encoded = body.join('').replace(/[ \t]/g, '');
      if (BASE64.test(encoded))
        blocks.push({ label: open.label, hasHeaders: body.length < open.lines.length, der: Buffer.from(encoded, 'base64') });
      open = undefined;
    } else open?.lines.push(line);
  }
  return blocks;
}

export interface RequestedSubject {
  readonly commonName: string;
  readonly organizations: readonly string[];
}

/** Throws an Error that says why, unless this is a well-formed request that is signed with its own key. */
export async function parseRequest(base64: string | null | undefined): Promise<RequestedSubject> {
  const [block] = blocksIn(base64 ?? '');
  if (block?.label !== 'CERTIFICATE REQUEST') throw new Error(`${NOT_A_REQUEST}, and that block must come first`);
  await import('reflect-metadata');
  const { Pkcs10CertificateRequest } = await import('@peculiar/x509');
  const request = new Pkcs10CertificateRequest(new Uint8Array(block.der));
  if (!(await request.verify())) throw new Error('must be signed with the key that it holds');
  return { commonName: request.subjectName.getField('CN').at(-1) ?? '', organizations: request.subjectName.getField('O') };
}

/** Says what is wrong with an issued certificate and its chain, if anything. */
export function certificateProblem(base64: string | undefined): string | undefined {
  if (!base64) return undefined;
  const blocks = blocksIn(base64);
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
