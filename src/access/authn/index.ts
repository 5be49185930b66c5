// Finds out who is calling: a front proxy's word comes first, then a client certificate, then a bearer token.

import type { User } from '../../base/caller.ts';
import { messageOf, unauthorized } from '../../base/errors.ts';
import { metrics } from '../../base/metrics.ts';
import { timed } from '../../base/trail.ts';
import { requireGate } from '../../config/features.ts';
import type { Exchange, Filter } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { takeBearerToken } from './bearer.ts';
import { certificateVerifier } from './certificates.ts';
import { type Authenticator, firstOf } from './credentials.ts';
import { frontProxy } from './front-proxy.ts';
import { impersonation } from './impersonation.ts';
import { serveIssuerDocuments } from './service-accounts/discovery.ts';
import { tokenAuthenticator } from './tokens.ts';
import { ANONYMOUS, isStranger } from './users.ts';

const MAX_REASON_CHARACTERS = 512;

async function requestAuthenticator(core: Core): Promise<Authenticator<Exchange, User>> {
  const { flags } = core;
  const ways: Authenticator<Exchange, User>[] = [];
  if (flags['requestheader-client-ca-file']) ways.push(frontProxy(core));
  if (flags['client-ca-file']) {
    const verify = certificateVerifier(core, 'client-ca-file');
    ways.push((exchange) => verify(exchange.socket));
  }
  const checkToken = await core.use(tokenAuthenticator);
  if (checkToken) {
    ways.push((exchange) => {
      const token = takeBearerToken(exchange);
      const holder = token ? checkToken({ token, audiences: flags['api-audiences'], caller: exchange }) : undefined;
      return holder instanceof Promise ? holder.then((found) => found?.user) : holder?.user;
    });
  }
  return firstOf(ways);
}

export async function startAuthentication(core: Core): Promise<{ authenticate: Filter; impersonate: Filter }> {
  const { flags, features } = core;
  if (flags['authentication-config']) requireGate(features, 'StructuredAuthenticationConfiguration', '--authentication-config');
  if (flags['service-account-signing-endpoint'])
    await (await import('./service-accounts/external-signer.ts')).useExternalSigner(core);
  const identify = await requestAuthenticator(core);
  const configured = flags['authentication-config'] && (await import('./configuration.ts')).anonymousPolicy(core);
  const allowsAnonymous = configured || (() => flags['anonymous-auth']);
  serveIssuerDocuments(core);
  const attempts = core.use(metrics).counter('authentication_attempts', 'Requests by the result of authentication.', ['result']);
  const successes = attempts.with('success');

  /** A stranger pays for a handshake with each turn of requests, and so cannot open and cancel streams for free. */
  function dismiss(exchange: Exchange): void {
    if (exchange.isHttp2 && core.features.has('UnauthenticatedHTTP2DOSMitigation')) exchange.closeConnection();
  }

  function accept(exchange: Exchange, user: User | undefined): void {
    if (!user || isStranger(user)) dismiss(exchange);
    if (!user && !allowsAnonymous(exchange.path)) {
      attempts.with('failure').add();
      throw unauthorized();
    }
    successes.add();
    exchange.user = user ?? ANONYMOUS;
  }

  function refuse(exchange: Exchange, error: unknown): never {
    attempts.with('error').add();
    core.log.error('Unable to authenticate the request', { err: messageOf(error) });
    if (exchange.trail) exchange.trail.rejection = messageOf(error).slice(0, MAX_REASON_CHARACTERS);
    // TLS judges a certificate only once, so a client whose authority is trusted later needs a new connection.
    if (exchange.socket.getPeerCertificate()?.raw) exchange.closeConnection();
    dismiss(exchange);
    throw unauthorized();
  }

  const authenticate: Filter = (exchange) => {
    let answer: ReturnType<typeof identify>;
    try {
      answer = identify(exchange);
    } catch (error) {
      refuse(exchange, error);
    }
    if (!(answer instanceof Promise)) return accept(exchange, answer);
    return timed(exchange, 'authenticationMs', answer).then(
      (user) => accept(exchange, user),
      (error) => refuse(exchange, error),
    );
  };
  return { authenticate, impersonate: impersonation(core) };
}
