// Exec and attach over WebSocket v5, which kubelets do not speak: each channel becomes a SPDY stream.
import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { internalError, messageOf } from '../../base/errors.ts';
import { statusOf } from '../../http/reply.ts';
import { sendMessage } from '../../http/websocket.ts';
import type { Status } from '../../model/schema/types/meta-v1.ts';
import { SpdyClient } from './spdy.ts';

/** A message begins with the position here of its channel. */
const CHANNELS = ['stdin', 'stdout', 'stderr', 'error', 'resize'] as const;
const [STDIN, STDOUT, STDERR, RESULT, RESIZE] = [0, 1, 2, 3, 4];
const CLOSE = 255;
const MAX_RESULT_BYTES = 64 * 1024;
const SUCCESS = JSON.stringify({ metadata: {}, status: 'Success' });

export interface Streams {
  readonly stdin: boolean;
  readonly stdout: boolean;
  readonly stderr: boolean;
  readonly tty: boolean;
}

const message = (channel: number, data: Buffer | string = ''): Buffer => Buffer.concat([Buffer.of(channel), Buffer.from(data)]);

function forwardInput(client: WebSocket, socket: Duplex, spdy: SpdyClient, streamIds: ReadonlyMap<number, number>): void {
  client.on('message', (bytes: Buffer) => {
    const isClose = bytes[0] === CLOSE;
    const channel = bytes[isClose ? 1 : 0] ?? CLOSE;
    const streamId = channel === STDIN || channel === RESIZE ? streamIds.get(channel) : undefined;
    if (streamId === undefined) return;
    if (isClose) spdy.end(streamId);
    else spdy.write(streamId, bytes.subarray(1));
    if (socket.writableNeedDrain) client.pause();
  });
  // A kubelet ends a session in which nothing comes for some hours.
  client.on('ping', () => socket.writableNeedDrain || spdy.ping());
  socket.on('drain', () => client.resume());
}

/** Success and an exit code go on as they are. Any other failure is this server's to report. */
function checkResult(result: string): string {
  if (!result) return SUCCESS;
  const { status, reason, message: why }: Status = JSON.parse(result);
  if (status === 'Success' || reason === 'NonZeroExitCode') return result;
  throw new Error(why);
}

/** Resolves to the Status with which the command ended, once all its output has gone to the client. */
async function carry(client: WebSocket, socket: Duplex, { stdin, stdout, stderr, tty }: Streams): Promise<string> {
  const spdy = new SpdyClient(socket);
  const wanted = [RESULT, stdin && STDIN, stdout && STDOUT, stderr && !tty && STDERR, tty && RESIZE].filter(
    (channel) => channel !== false,
  );
  const streamIds = new Map(wanted.map((channel) => [channel, spdy.open({ streamtype: CHANNELS[channel] ?? '' })]));
  const channels = new Map([...streamIds].map(([channel, streamId]) => [streamId, channel]));
  const unfinished = new Set(wanted.filter((channel) => channel !== STDIN && channel !== RESIZE));
  forwardInput(client, socket, spdy, streamIds);

  let result = '';
  let unaccepted = wanted.length;
  for await (const { streamId, data, isLast, isReply } of spdy.frames()) {
    const channel = channels.get(streamId) ?? CLOSE;
    // A kubelet drops what comes on a stream before it has accepted it.
    if (isReply && --unaccepted === 0) client.resume();
    if (channel === RESULT) result = (result + data).slice(0, MAX_RESULT_BYTES);
    else if (data.length > 0 && unfinished.has(channel)) await sendMessage(client, message(channel, data));
    if (isLast && unfinished.delete(channel) && unfinished.size === 0) return checkResult(result);
  }
  if (result) return checkResult(result);
  throw new Error('the kubelet closed the connection before the command had ended');
}

/** `connect` gives a connection to the kubelet that has switched to SPDY. Its failure goes to the client as the result. */
export async function translateRemoteCommand(client: WebSocket, streams: Streams, connect: () => Promise<Duplex>): Promise<void> {
  client.pause();
  // An empty message on the first channel that the server writes says that it is ready.
  await sendMessage(client, message(streams.stdout ? STDOUT : streams.stderr ? STDERR : RESULT));
  const result = await connect()
    .then((socket) => carry(client, socket, streams))
    .catch((error) => JSON.stringify(statusOf(internalError(messageOf(error)))));
  await sendMessage(client, message(RESULT, result));
  client.resume();
  client.close(1000);
}
