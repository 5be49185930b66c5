// Where the frames of a watch go: into a streamed reply, or a WebSocket.
import type { IncomingMessage } from 'node:http';
import { JSON_TYPE, PROTOBUF_TYPE } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { LENGTH_PREFIX_BYTES } from './frames.ts';

const MAX_UNREAD_BYTES = 64 * 1024;

export interface Sink {
  /** Returns a promise when the client must read before more is written. */
  write(frames: Buffer[]): Promise<void> | undefined;
  end(): void;
  /** Cuts off a client that does not read. */
  drop(): void;
}

export function streamSink(exchange: Exchange, isBinary: boolean): Sink {
  const output = exchange.open(200, { 'content-type': isBinary ? `${PROTOBUF_TYPE};stream=watch` : JSON_TYPE });
  return {
    write(frames: Buffer[]): Promise<void> | undefined {
      const hasRoom = output.write(frames.length === 1 ? frames[0] : Buffer.concat(frames));
      return hasRoom ? undefined : new Promise((resolve) => output.once('drain', resolve));
    },
    end: () => output.end(),
    drop: () => exchange.reset(),
  };
}

export const asksForWebSocket = (exchange: Exchange): boolean =>
  exchange.upgrade !== undefined && exchange.header('upgrade')?.toLowerCase() === 'websocket';

/** Each event is one message. Resolves to undefined when the handshake was refused. */
export async function webSocketSink(exchange: Exchange, isBinary: boolean): Promise<Sink | undefined> {
  const { WebSocketServer } = await import('ws');
  const { socket, head } = exchange.takeSocket();
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_UNREAD_BYTES });
  return new Promise((resolve) => {
    exchange.onEnd(() => resolve(undefined));
    server.handleUpgrade(exchange.input as IncomingMessage, socket, head, (client) => {
      client.on('error', () => client.terminate());
      resolve({
        write(frames: Buffer[]): Promise<void> | undefined {
          for (const frame of frames) client.send(isBinary ? frame.subarray(LENGTH_PREFIX_BYTES) : frame, { binary: isBinary });
          return client.bufferedAmount < MAX_UNREAD_BYTES ? undefined : new Promise((drained) => socket.once('drain', drained));
        },
        end: () => client.close(1000),
        drop: () => client.terminate(),
      });
    });
  });
}
