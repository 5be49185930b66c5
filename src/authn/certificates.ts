// Client certificates. TLS trusts the client CA and the front-proxy CA alike, so each connection's chain is
// followed once more here, to learn which of the two vouches for it.

import { X509Certificate } from 'node:crypto';
import type { DetailedPeerCertificate, TLSSocket } from 'node:tls';
import type { User } from '../api/caller.ts';
import { watchFiles } from '../config/files.ts';
import { readCertificates } from '../config/pem.ts';
import { releaseHas } from '../release/behaviours.ts';
import type { Core } from '../server/core.ts';
import { CredentialError } from './credentials.ts';
import { asAuthenticated, CREDENTIAL_ID } from './users.ts';

const MAX_CHAIN_LENGTH = 10;
const UID_ATTRIBUTE = '1.3.6.1.4.1.57683.2';

/** What a connection's certificate proves to one set of authorities. */
interface Finding {
  readonly roots: readonly X509Certificate[];
  readonly user?: User;
  readonly refusal?: CredentialError;
  readonly expiresAt: number;
}

const isSignedBy = (certificate: X509Certificate, issuer: X509Certificate): boolean =>
  issuer.ca && certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);

/** The certificates from the peer's own up to one of the roots, or nothing when they lead elsewhere. */
function chainTo(roots: readonly X509Certificate[], peer: DetailedPeerCertificate): X509Certificate[] | undefined {
  const chain: X509Certificate[] = [];
  for (let link = peer; link?.raw && chain.length < MAX_CHAIN_LENGTH; link = link.issuerCertificate) {
    const certificate = new X509Certificate(link.raw);
    const below = chain.at(-1);
    if (below && !isSignedBy(below, certificate)) return undefined;
    chain.push(certificate);
    if (roots.some((root) => root.raw.equals(link.raw) || isSignedBy(certificate, root))) return chain;
  }
  return undefined;
}

function userOf({ subject, fingerprint256 }: DetailedPeerCertificate, withId: boolean): User | undefined {
  const attributes = new Map<string, string | string[] | undefined>(Object.entries(subject ?? {}));
  const values = (attribute: string): string[] => [attributes.get(attribute) ?? []].flat();
  const name = values('CN').at(-1);
  const extra = { [CREDENTIAL_ID]: [`X509SHA256=${fingerprint256.replaceAll(':', '').toLowerCase()}`] };
  return name
    ? asAuthenticated({ name, uid: values(UID_ATTRIBUTE)[0], groups: values('O'), ...(withId && { extra }) })
    : undefined;
}

function examine(socket: TLSSocket, roots: readonly X509Certificate[], withId: boolean): Finding {
  const peer = socket.getPeerCertificate(true);
  // A resumed session with no certificate counts as authorized, so the certificate itself must be there.
  if (!peer?.raw) return { roots, expiresAt: Infinity };
  const chain = socket.authorized ? chainTo(roots, peer) : undefined;
  const user = chain && userOf(peer, withId);
  if (chain && user) return { roots, user, expiresAt: Math.min(...chain.map(({ validTo }) => Date.parse(validTo))) };
  const why = chain ? 'it has no common name' : (socket.authorizationError ?? 'it is signed by another authority');
  return { roots, refusal: new CredentialError(`the client certificate is not trusted: ${why}`), expiresAt: Infinity };
}

/** Gives the user that a connection's certificate names, if the authorities in the flag's file vouch for it. */
export function certificateVerifier(
  core: Core,
  flag: 'client-ca-file' | 'requestheader-client-ca-file',
): (socket: TLSSocket) => User | undefined {
  const path = core.flags[flag];
  const findings = new WeakMap<TLSSocket, Finding>();
  let roots = readCertificates(flag, path);
  core.onStop(
    watchFiles([path], core, () => {
      roots = readCertificates(flag, path);
    }),
  );

  return (socket) => {
    let finding = findings.get(socket);
    if (finding?.roots !== roots) {
      finding = examine(socket, roots, releaseHas(core.flags, 'certificateIds'));
      findings.set(socket, finding);
    }
    if (finding.refusal) throw finding.refusal;
    if (finding.user && core.clock.now() > finding.expiresAt) throw new CredentialError('the client certificate has expired');
    return finding.user;
  };
}
