import type { IncomingMessage } from 'node:http';
import type { WebSocket } from 'ws';
import type { Exchange } from './exchange.ts';

const BEARER_PROTOCOL = 'base64url.bearer.authorization.k8s.io.';
const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

export const asksForWebSocket = (exchange: Exchange): boolean =>
  exchange.upgrade !== undefined && exchange.header('upgrade')?.toLowerCase() === 'websocket';

/** The subprotocols that a WebSocket client offers, less the one that carries its token. */
export function offeredProtocols(exchange: Exchange): string[] {
  const offers = exchange.header('sec-websocket-protocol')?.split(',') ?? [];
  return offers.map((offer) => offer.trim()).filter((offer) => offer && !offer.startsWith(BEARER_PROTOCOL));
}

/**
 * Completes the handshake, with the client's first offer that is among `protocols`, or with none.
 * Resolves to undefined when the handshake was malformed, and has been refused.
 */
export async function acceptWebSocket(exchange: Exchange, protocols: readonly string[]): Promise<WebSocket | undefined> {
  const { WebSocketServer } = await import('ws');
  const { socket, head } = exchange.takeSocket();
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_MESSAGE_BYTES });
  // Kubernetes' subprotocols hold a slash, which ws would refuse to parse.
  const request = exchange.input as IncomingMessage;
  const protocol = offeredProtocols(exchange).find((offer) => protocols.includes(offer)) ?? '';
  delete request.headers['sec-websocket-protocol'];
  server.on('headers', (headers) => protocol && headers.push(`Sec-WebSocket-Protocol: ${protocol}`));
  return new Promise((resolve) => {
    exchange.onEnd(() => resolve(undefined));
    server.handleUpgrade(request, socket, head, (client) => {
      client.on('error', () => client.terminate());
      resolve(Object.defineProperty(client, 'protocol', { value: protocol }));
    });
  });
}

/** Resolves when the message has been written, or cannot be. */
export const sendMessage = (client: WebSocket, message: Buffer | string): Promise<void> =>
  new Promise((resolve) => client.send(message, () => resolve()));
