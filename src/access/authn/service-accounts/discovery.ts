// The OpenID Connect documents with which others can verify service account tokens.

import { isIP } from 'node:net';
import { ConfigurationError, methodNotAllowed } from '../../../base/errors.ts';
import { requireExactOffer } from '../../../http/reply.ts';
import type { Handler } from '../../../http/routes.ts';
import type { Core } from '../../../rest/core.ts';
import { type AccountKey, accountKeys } from './keys.ts';

const KEYS_PATH = '/openid/v1/jwks';

const isHttpsUrl = (text: string): boolean => text.startsWith('https://') && URL.canParse(text);

function keysUrl({ flags, advertised }: Core): string {
  const host = flags['external-hostname'] || advertised.address;
  const hasPort = isIP(host) !== 6 && host.includes(':');
  const authority = hasPort ? host : `${isIP(host) === 6 ? `[${host}]` : host}:${advertised.port}`;
  return flags['service-account-jwks-uri'] || `https://${authority}${KEYS_PATH}`;
}

function publish(core: Core, path: string, contentType: string, document: () => object): void {
  const answer: Handler = (exchange) => {
    if (exchange.method !== 'GET') throw methodNotAllowed();
    requireExactOffer(exchange, [contentType]);
    exchange.setHeader('cache-control', 'public, max-age=3600');
    exchange.send(200, contentType, JSON.stringify(document()));
  };
  core.routes.add(path, answer);
  core.routes.addUnlisted(`${path}/`, answer);
}

export function serveIssuerDocuments(core: Core): void {
  const keys = core.use(accountKeys);
  const published = (): AccountKey[] => keys.accepted.filter(({ isUnpublished }) => !isUnpublished);
  const [issuer] = core.flags['service-account-issuer'];
  const givenKeysUrl = core.flags['service-account-jwks-uri'];
  if (givenKeysUrl && !isHttpsUrl(givenKeysUrl)) throw new ConfigurationError('--service-account-jwks-uri must be an https URL');
  if (!issuer || keys.accepted.length === 0) return;
  if (!isHttpsUrl(issuer) || /[?#]/.test(issuer)) {
    core.log.warn('The OpenID discovery documents are not served, as the issuer is not a plain https URL', { issuer });
    return;
  }

  publish(core, '/.well-known/openid-configuration', 'application/json', () => ({
    issuer,
    jwks_uri: keysUrl(core),
    response_types_supported: ['id_token'],
    subject_types_supported: ['public'],
    id_token_signing_alg_values_supported: [...new Set(published().map(({ algorithm }) => algorithm))].sort(),
  }));
  publish(core, KEYS_PATH, 'application/jwk-set+json', () => ({
    keys: published().map(({ key, id, algorithm }) => ({
      use: 'sig',
      kid: id,
      alg: algorithm,
      ...key.export({ format: 'jwk' }),
    })),
  }));
}
