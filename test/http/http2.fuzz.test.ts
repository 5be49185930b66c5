// HTTP/2 and HPACK from the client's side: what is right comes through whole, and what is damaged ends at most its connection.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CODE, ConnectionError, FLAG, FRAME, frame, SETTING, uint32 } from '../../src/http/h2/frames.ts';
import { HeaderDecoder } from '../../src/http/h2/hpack.ts';
import { head, integer, openWire, string } from './wire.ts';

const runs = (count) => ({ seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: count * Number(process.env.FUZZ_RUNS ?? 1) });
const byte = fc.nat(255).map(String.fromCharCode);
const bytes = (maxLength) => fc.string({ unit: byte, maxLength });
const latin1 = (text) => Buffer.from(text, 'latin1');

/** Places at which some bytes give way to others. */
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(3), bytes(3)), { minLength: 1, maxLength: 4 });
const damaged = (text, places) =>
  places.reduce(
    (whole, [at, cut, put]) => whole.slice(0, at % (whole.length + 1)) + put + whole.slice((at % (whole.length + 1)) + cut),
    text,
  );

const fields = fc.record({
  name: fc.constantFrom('a', 'b', 'impersonate-user', 'x'.repeat(200)),
  value: fc.oneof(fc.constantFrom('', 'one', 'v'.repeat(1500), 'w'.repeat(5000)), bytes(20)),
  how: fc.constantFrom('remembered', 'plain', 'never remembered'),
  refers: fc.boolean(),
});
const blocks = fc.array(fc.record({ capacity: fc.option(fc.nat(4096)), fields: fc.array(fields) }), { maxLength: 6 });

/** An encoder of its own, from RFC 7541, with its own table. */
function encoder() {
  const table = [];
  let capacity = 4096;
  function evict() {
    while (table.reduce((size, { name, value }) => size + name.length + value.length + 32, 0) > capacity) table.pop();
  }
  function encodeField({ name, value, how, refers }) {
    const same = table.findIndex((entry) => entry.name === name && entry.value === value);
    if (refers && same >= 0) return integer(0x80, 0x7f, 62 + same);
    const namesake = refers ? table.findIndex((entry) => entry.name === name) : -1;
    const [flags, mask] = { remembered: [0x40, 0x3f], plain: [0, 0x0f], 'never remembered': [0x10, 0x0f] }[how];
    if (how === 'remembered') table.unshift({ name, value });
    evict();
    return (namesake < 0 ? integer(flags, mask, 0) + string(name) : integer(flags, mask, 62 + namesake)) + string(value);
  }
  return (block) => {
    capacity = block.capacity ?? capacity;
    evict();
    return (block.capacity === null ? '' : integer(0x20, 0x1f, capacity)) + block.fields.map(encodeField).join('');
  };
}

test('every way to write headers gives those headers, block after block', () => {
  const pairs = (list) => list.map(({ name, value }) => [name, value]);
  const property = fc.property(blocks, (sent) => {
    const [encode, decoder] = [encoder(), new HeaderDecoder()];
    for (const block of sent) expect(pairs(decoder.decode(latin1(encode(block)), Infinity))).toEqual(pairs(block.fields));
  });
  fc.assert(property, runs(500));
});

test('a damaged header block is decoded within its bound, or refused', () => {
  const property = fc.property(blocks, damage, bytes(12), (sent, places, coded) => {
    const [encode, decoder] = [encoder(), new HeaderDecoder()];
    try {
      for (const text of [...sent.map(encode), `\0\x01a${integer(0x80, 0x7f, coded.length)}${coded}`]) {
        const decoded = decoder.decode(latin1(damaged(text, places)), 20_000);
        expect(decoded.reduce((size, { name, value }) => size + name.length + value.length + 32, 0)).toBeLessThanOrEqual(20_000);
        expect(decoded.filter(({ name, value, isWellFormed }) => isWellFormed && /[\0\r\n]/.test(name + value))).toEqual([]);
      }
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
    }
  });
  fc.assert(property, runs(1500));
});

const requests = fc.array(
  fc.record({ pieces: fc.array(bytes(40), { maxLength: 5 }), padding: fc.option(fc.nat(9)), splitAt: fc.option(fc.nat(30)) }),
  { minLength: 1, maxLength: 6 },
);
const asides = fc.constantFrom(
  '',
  frame(FRAME.ping, 0, 0, '12345678'),
  frame(2, 0, 1, '\0\0\0\0\x10'),
  frame(99, 0, 0, 'unknown'),
  frame(FRAME.windowUpdate, 0, 0, uint32(1)),
  frame(FRAME.settings, 0, 0, `\0${String.fromCharCode(SETTING.initialWindow)}${uint32(70_000)}`),
);
const conversations = fc.record({
  requests,
  order: fc.array(fc.tuple(fc.nat(), asides), { minLength: 1 }),
  cuts: fc.array(fc.nat(200)),
});

/** The frames of all requests, with their bodies interleaved. */
function textOf({ requests, order }) {
  const padded = (type, flags, id, payload, padding) =>
    padding === null
      ? frame(type, flags, id, payload)
      : frame(type, flags | FLAG.padded, id, String.fromCharCode(padding) + payload + '\0'.repeat(padding));
  let text = '';
  const bodies = requests.map(({ pieces, padding, splitAt }, index) => {
    const [id, block, end] = [2 * index + 1, head('POST', `/${index}`), pieces.length === 0 ? FLAG.endStream : 0];
    text += padded(
      FRAME.headers,
      end | (splitAt === null ? FLAG.endHeaders : 0),
      id,
      block.slice(0, splitAt ?? undefined),
      padding,
    );
    if (splitAt !== null) text += frame(FRAME.continuation, FLAG.endHeaders, id, block.slice(splitAt));
    return pieces.map((piece, at) => padded(FRAME.data, at === pieces.length - 1 ? FLAG.endStream : 0, id, piece, padding));
  });
  for (let step = 0, left = bodies.filter(({ length }) => length); left.length > 0; left = left.filter(({ length }) => length)) {
    const [choice, aside] = order[step++ % order.length];
    text += aside + left[choice % left.length].shift();
  }
  return text;
}

/** Gives the text, cut up, to a server that sends each body back. */
async function echo(text, cuts) {
  const open = new Set();
  const wire = openWire({
    onStream(stream) {
      const chunks = [];
      open.add(stream);
      stream.onClose = () => open.delete(stream);
      stream.receive({ onData: (chunk) => void chunks.push(chunk), onEnd: () => stream.send(200, {}, Buffer.concat(chunks)) });
    },
  });
  let at = 0;
  for (const length of [...cuts, text.length]) {
    wire.send(text.slice(at, at + length));
    at += length;
  }
  await wire.settle();
  wire.socket.destroy();
  await wire.settle(1);
  expect([wire.faults, open.size]).toEqual([[], 0]);
  expect(wire.frames().reduce((length, { payload }) => length + 9 + payload.length, 0)).toBe(wire.bytes().length);
  return wire;
}

test('each body reaches its own request, however its frames are padded, interleaved and cut up', async () => {
  const property = fc.asyncProperty(conversations, async (conversation) => {
    const wire = await echo(textOf(conversation), conversation.cuts);
    const bodyOn = (id) =>
      Buffer.concat(wire.frames(FRAME.data).flatMap((one) => (one.id === id ? one.payload : []))).toString('latin1');
    expect(wire.objection()).toBeUndefined();
    expect(wire.streams.map(({ id, headers }) => [headers[':path'], bodyOn(id)])).toEqual(
      conversation.requests.map(({ pieces }, index) => [`/${index}`, pieces.join('')]),
    );
  });
  await fc.assert(property, runs(400));
});

test('a damaged conversation is no fault of the server, and means the same however it is cut up', async () => {
  const property = fc.asyncProperty(conversations, damage, async (conversation, places) => {
    const text = damaged(textOf(conversation), places);
    const [whole, cutUp] = await Promise.all([[], conversation.cuts].map((cuts) => echo(text, cuts)));
    expect(whole.objection()).not.toBe(`closed ${CODE.internal}`);
    expect(cutUp.streams.map(({ headers }) => headers)).toEqual(whole.streams.map(({ headers }) => headers));
  });
  await fc.assert(property, runs(1000));
});
