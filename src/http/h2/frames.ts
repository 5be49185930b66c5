// The vocabulary of HTTP/2 (RFC 9113).

export const FRAME = {
  data: 0,
  headers: 1,
  reset: 3,
  settings: 4,
  pushPromise: 5,
  ping: 6,
  goAway: 7,
  windowUpdate: 8,
  continuation: 9,
} as const;
export const FLAG = { endStream: 1, ack: 1, endHeaders: 4, padded: 8, priority: 32 } as const;
export const SETTING = {
  headerTableSize: 1,
  enablePush: 2,
  maxStreams: 3,
  initialWindow: 4,
  maxFrameSize: 5,
  maxHeaderListSize: 6,
} as const;
export const CODE = {
  none: 0,
  protocol: 1,
  internal: 2,
  flowControl: 3,
  streamClosed: 5,
  frameSize: 6,
  refused: 7,
  compression: 9,
  calmDown: 11,
} as const;

export const FRAME_HEAD_BYTES = 9;
/** The size that every peer takes. No larger frame is sent or accepted. */
export const MAX_FRAME_BYTES = 16_384;
export const DEFAULT_WINDOW = 65_535;
export const MAX_WINDOW = 2 ** 31 - 1;

/** A breach of the protocol that ends the connection. */
export class ConnectionError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

// Frames other than DATA are built as text with one character for each byte, which is far cheaper than small buffers.

export const uint32 = (value: number): string =>
  String.fromCharCode(value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255);

export const frame = (type: number, flags: number, streamId: number, payload: string): string =>
  String.fromCharCode(0, payload.length >>> 8, payload.length & 255, type, flags) + uint32(streamId) + payload;

/** A header block, in as many frames as it needs. */
export function headerFrames(streamId: number, block: string): string {
  if (block.length <= MAX_FRAME_BYTES) return frame(FRAME.headers, FLAG.endHeaders, streamId, block);
  let frames = '';
  for (let start = 0; start < block.length; start += MAX_FRAME_BYTES) {
    const end = start + MAX_FRAME_BYTES;
    frames += frame(
      start === 0 ? FRAME.headers : FRAME.continuation,
      end >= block.length ? FLAG.endHeaders : 0,
      streamId,
      block.slice(start, end),
    );
  }
  return frames;
}

/** The payload of a DATA or HEADERS frame without its padding and priority. */
export function contentOf(type: number, flags: number, payload: Buffer): Buffer {
  const isPadded = (flags & FLAG.padded) !== 0;
  const start = Number(isPadded) + (type === FRAME.headers && flags & FLAG.priority ? 5 : 0);
  if (start === 0) return payload;
  const end = payload.length - (isPadded ? (payload[0] ?? 0) : 0);
  if (end < start) throw new ConnectionError(CODE.protocol, 'a frame is shorter than its padding');
  return payload.subarray(start, end);
}
