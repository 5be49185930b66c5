// Client certificates. TLS trusts the client CA and the front-proxy CA alike, so each connection's chain is
// followed once more here, to learn which of the two vouches for it.

import { X509Certificate } from 'node:crypto';
import type { DetailedPeerCertificate, TLSSocket } from 'node:tls';
import type { User } from '../../base/caller.ts';
import { messageOf } from '../../base/errors.ts';
import { watchFiles } from '../../config/files.ts';
import { readCertificates } from '../../config/pem.ts';
import { itemsOf, readDer, TAG } from '../../config/pki/der-reader.ts';
import { readSubject } from '../../config/pki/subject.ts';
import type { Features } from '../../model/release/features.ts';
import type { Core } from '../../rest/core.ts';
import { CredentialError } from './credentials.ts';
import { asAuthenticated, CREDENTIAL_ID } from './users.ts';

const MAX_CHAIN_LENGTH = 10;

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

/** Throws an Error that says why the certificate names no user. */
function userOf({ raw, fingerprint256 }: DetailedPeerCertificate, features: Features): User {
  const fields = itemsOf(itemsOf(readDer(raw))[0]);
  // The version comes first, where there is one.
  const { commonName: name, organizations: groups, uids } = readSubject(fields[fields[0]?.tag === TAG.integer ? 4 : 5]);
  const uid = features.has('AllowParsingUserUIDFromCertAuth') ? uids : [];
  if (!name) throw new Error('it has no common name');
  if (uid.length > 1 || uid[0] === '') throw new Error('its UID is empty or repeated');
  const extra = { [CREDENTIAL_ID]: [`X509SHA256=${fingerprint256.replaceAll(':', '').toLowerCase()}`] };
  return asAuthenticated({ name, uid: uid[0], groups, ...(features.has('certificateIds') && { extra }) });
}

function examine(socket: TLSSocket, roots: readonly X509Certificate[], features: Features): Finding {
  const peer = socket.getPeerCertificate(true);
  // A resumed session with no certificate counts as authorized, so the certificate itself must be there.
  if (!peer?.raw) return { roots, expiresAt: Infinity };
  try {
    const chain = socket.authorized ? chainTo(roots, peer) : undefined;
    if (!chain) throw new Error(String(socket.authorizationError ?? 'it is signed by another authority'));
    return { roots, user: userOf(peer, features), expiresAt: Math.min(...chain.map(({ validTo }) => Date.parse(validTo))) };
  } catch (error) {
    const refusal = new CredentialError(`the client certificate is not trusted: ${messageOf(error)}`);
    return { roots, refusal, expiresAt: Infinity };
  }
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
      finding = examine(socket, roots, core.features);
      findings.set(socket, finding);
    }
    if (finding.refusal) throw finding.refusal;
    if (finding.user && core.clock.now() > finding.expiresAt) throw new CredentialError('the client certificate has expired');
    return finding.user;
  };
}
