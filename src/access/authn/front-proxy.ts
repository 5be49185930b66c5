// A proxy with a certificate from --requestheader-client-ca-file names the user in headers.
import type { User } from '../../base/caller.ts';
import type { Exchange } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { certificateVerifier } from './certificates.ts';
import { type Authenticator, CredentialError } from './credentials.ts';
import { extraFromHeaders, headerTexts } from './identity-headers.ts';
import { asAuthenticated } from './users.ts';

export function frontProxy(core: Core): Authenticator<Exchange, User> {
  const { flags } = core;
  const verify = certificateVerifier(core, 'requestheader-client-ca-file');
  const allowedNames = flags['requestheader-allowed-names'];
  const nameHeaders = flags['requestheader-username-headers'].map((name) => name.trim().toLowerCase());

  return (exchange) => {
    if (!nameHeaders.some((name) => exchange.header(name))) return undefined;
    const proxy = verify(exchange.socket);
    if (!proxy) return undefined;
    if (allowedNames.length > 0 && !allowedNames.includes(proxy.name)) {
      throw new CredentialError(`the front proxy ${JSON.stringify(proxy.name)} is not in --requestheader-allowed-names`);
    }
    const firstIn = (headers: readonly string[]): string | undefined =>
      headers.map((header) => headerTexts(exchange, header)[0]).find(Boolean);
    const name = firstIn(nameHeaders);
    if (!name) return undefined;
    return asAuthenticated({
      name,
      uid: firstIn(flags['requestheader-uid-headers']),
      groups: flags['requestheader-group-headers'].flatMap((header) => headerTexts(exchange, header)).filter(Boolean),
      extra: extraFromHeaders(exchange, flags['requestheader-extra-headers-prefix']),
    });
  };
}
