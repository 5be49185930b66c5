// Where the frames of a watch go: into a streamed reply, or a WebSocket.
import { JSON_TYPE, PROTOBUF_TYPE } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { acceptWebSocket, offeredProtocols, sendMessage } from '../../http/websocket.ts';
import { LENGTH_PREFIX_BYTES } from './frames.ts';

const MAX_UNREAD_BYTES = 64 * 1024;

export interface Sink {
  /** Returns a promise when the client must read before more is written. */
  write(frames: Buffer[]): Promise<void> | undefined;
  end(): void;
}

export function streamSink(exchange: Exchange, isBinary: boolean): Sink {
  const output = exchange.open(200, { 'content-type': isBinary ? `${PROTOBUF_TYPE};stream=watch` : JSON_TYPE });
  return {
    write(frames: Buffer[]): Promise<void> | undefined {
      const bytes = frames.length === 1 ? (frames[0] as Buffer) : Buffer.concat(frames);
      const hasRoom = exchange.writeAtOnce(bytes) || output.write(bytes);
      return hasRoom ? undefined : new Promise((resolve) => output.once('drain', resolve));
    },
    end: () => output.end(),
  };
}

/** Each event is one message. Resolves to undefined when the handshake was refused. */
export async function webSocketSink(exchange: Exchange, isBinary: boolean): Promise<Sink | undefined> {
  // A browser sends its token as one subprotocol, and fails unless the server picks another.
  const client = await acceptWebSocket(exchange, offeredProtocols(exchange));
  if (!client) return undefined;
  return {
    write(frames: Buffer[]): Promise<void> | undefined {
      const messages = frames.map((frame) => (isBinary ? frame.subarray(LENGTH_PREFIX_BYTES) : frame.toString()));
      const written = messages.map((message) => sendMessage(client, message)).at(-1);
      return client.bufferedAmount < MAX_UNREAD_BYTES ? undefined : written;
    },
    end: () => client.close(1000),
  };
}
