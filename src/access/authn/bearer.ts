// Finds the bearer token of a request, and takes it out of the headers so that it is never passed on.
import type { Exchange } from '../../http/exchange.ts';
import { CredentialError } from './credentials.ts';

const SCHEME = 'bearer ';
const TOKEN_PROTOCOL = 'base64url.bearer.authorization.k8s.io.';

/** A connection sends the same token each time. Handing on the very same string spares hashing it for every look-up. */
const latestOfConnection = new WeakMap<object, { readonly header: string; readonly token: string }>();

function takeFromAuthorization(exchange: Exchange): string | undefined {
  const header = exchange.header('authorization');
  if (header === undefined) return undefined;
  exchange.headers.authorization = undefined;
  const latest = latestOfConnection.get(exchange.socket);
  if (latest?.header === header) return latest.token;
  if (header.slice(0, SCHEME.length).toLowerCase() !== SCHEME) return undefined;
  const end = header.indexOf(' ', SCHEME.length);
  if (end === SCHEME.length)
    exchange.warn('the Authorization header is ignored: put exactly one space between "Bearer" and the token');
  const token = header.slice(SCHEME.length, end < 0 ? undefined : end) || undefined;
  if (token) latestOfConnection.set(exchange.socket, { header, token });
  return token;
}

/** A browser cannot set headers on a WebSocket, so it sends its token as one of the subprotocols. */
function takeFromProtocols(exchange: Exchange): string | undefined {
  const protocols = (exchange.header('sec-websocket-protocol') ?? '').split(',').map((protocol) => protocol.trim());
  const [carrier, ...more] = protocols.filter((protocol) => protocol.startsWith(TOKEN_PROTOCOL));
  if (carrier === undefined) return undefined;
  const others = protocols.filter((protocol) => !protocol.startsWith(TOKEN_PROTOCOL));
  exchange.headers['sec-websocket-protocol'] = others.join(',');
  if (more.length > 0 || others.length === 0)
    throw new CredentialError('a WebSocket must offer one token subprotocol and at least one other');
  return Buffer.from(carrier.slice(TOKEN_PROTOCOL.length), 'base64url').toString();
}

export function takeBearerToken(exchange: Exchange): string | undefined {
  const inProtocols = exchange.upgrade && takeFromProtocols(exchange);
  return takeFromAuthorization(exchange) ?? inProtocols;
}
