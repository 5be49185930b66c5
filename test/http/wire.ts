// An HTTP/2 connection with no network under it, so that a test decides each byte and each turn.
import { Duplex } from 'node:stream';
import { Connection } from '../../src/http/h2/connection.ts';
import { FLAG, FRAME, frame } from '../../src/http/h2/frames.ts';

const PREFACE = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n';
export const WHOLE = FLAG.endHeaders | FLAG.endStream;
export const turn = () => new Promise(setImmediate);

/** An integer of HPACK, whose first byte has `flags` and room for `mask`. */
export function integer(flags, mask, value) {
  if (value < mask) return String.fromCharCode(flags | value);
  const bytes = [flags | mask];
  let rest = value - mask;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) | 128);
  return String.fromCharCode(...bytes, rest);
}

export const string = (text) => integer(0, 127, text.length) + text;
export const block = (fields) => fields.map(([name, value]) => `\0${string(name)}${string(value)}`).join('');
export const head = (method, path, ...more) => block([[':method', method], [':scheme', 'https'], [':path', path], ...more]);

/** The whole frames at the start of the bytes. */
function framesIn(bytes) {
  const frames = [];
  for (
    let at = 0;
    at + 9 <= bytes.length && at + 9 + bytes.readUIntBE(at, 3) <= bytes.length;
    at += 9 + bytes.readUIntBE(at, 3)
  ) {
    const payload = bytes.subarray(at + 9, at + 9 + bytes.readUIntBE(at, 3));
    frames.push({ type: bytes[at + 3], flags: bytes[at + 4], id: bytes.readUInt32BE(at + 5), payload });
  }
  return frames;
}

export function openWire({
  onStream = (_stream) => {},
  maxStreams = 100,
  opening = PREFACE + frame(FRAME.settings, 0, 0, ''),
} = {}) {
  const written = [];
  const socket = new Duplex({
    read() {},
    write(chunk, _encoding, done) {
      written.push(Buffer.from(chunk));
      if (!wire.isDeaf) done();
    },
  });
  const wire = {
    socket,
    isDeaf: false,
    streams: [],
    faults: [],
    send: (text) => void socket.push(Buffer.from(text, 'latin1')),
    bytes: () => Buffer.concat(written),
    frames: (type) => framesIn(wire.bytes()).filter((one) => type === undefined || one.type === type),
    async settle(turns = 3) {
      for (let count = 0; count < turns; count++) await turn();
    },
    /** How the server has objected first, if it has. */
    objection() {
      const { type, payload } = wire.frames().find((one) => one.type === FRAME.reset || one.type === FRAME.goAway) ?? {};
      return payload && (type === FRAME.reset ? `reset ${payload.readUInt32BE(0)}` : `closed ${payload.readUInt32BE(4)}`);
    },
  };
  wire.connection = new Connection(socket, {
    maxStreams,
    onStream: (stream) => wire.streams.push(stream) && onStream(stream),
    onFault: (error) => wire.faults.push(error),
  });
  wire.send(opening);
  return wire;
}
