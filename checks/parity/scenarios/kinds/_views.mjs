// The other forms in which an object can be read: as a Table, and as protobuf.
import { createHash } from 'node:crypto';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const TABLE = 'application/json;as=Table;v=v1;g=meta.k8s.io';

/** Records the columns and cells of `path`. Samples date from 2020, so a span of years is an age too. */
export function recordTable(t, path, maskCell = (cell) => cell) {
  const pick = ({ kind, columnDefinitions: columns, rows }) => {
    const isAge = (index) => index >= columns.length || columns[index].name === 'Age'; // IPAddress has an age cell with no column
    const masked = (cell, index) =>
      typeof cell === 'string' ? maskCell(cell).replace(isAge(index) ? /^(\d+[smh])+$/ : /\b\d+y(\d+d)?\b/g, '<age>') : cell;
    return {
      kind,
      columns: columns.map(({ name, type, format, priority }) => `${name} | ${type} | ${format} | ${priority}`),
      rows: rows.map(({ cells, conditions }) => ({
        cells: cells.map(masked),
        conditions: conditions?.map(({ message, ...rest }) => rest),
      })),
    };
  };
  return t.get(path, { send: { accept: TABLE }, pick });
}

/** The fields of one protobuf message, as `{number, whole, payload}`. The API uses only varints and byte strings. */
function fields(bytes) {
  let at = 0;
  function varint() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      if (at >= bytes.length) throw new Error('a protobuf message ends inside a number');
      value += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return value;
    }
  }
  const found = [];
  while (at < bytes.length) {
    const start = at;
    const tag = varint();
    const length = varint();
    const payloadStart = at;
    if (tag % 8 === 2) at += length;
    found.push({ number: tag >> 3, whole: bytes.subarray(start, at), payload: bytes.subarray(payloadStart, at) });
  }
  return found;
}

const SERVER_CHOSEN_METADATA = [5, 6, 8, 17]; // uid, resourceVersion, creationTimestamp, managedFields

/** The envelope of an encoded object, and a digest of each top-level field whose number is not in `skip`. */
export function protobufDigests(bytes, skip) {
  const envelope = fields(bytes.subarray(4));
  const payload = (number) => envelope.find((field) => field.number === number).payload;
  const parts = {};
  for (const field of fields(payload(2)).filter(({ number }) => !skip.includes(number))) {
    const kept =
      field.number === 1 ? fields(field.payload).filter(({ number }) => !SERVER_CHOSEN_METADATA.includes(number)) : [field];
    const name = `field ${field.number}`;
    parts[name] ??= [];
    parts[name].push(...kept.map(({ whole }) => whole));
  }
  const summary = (joined) => `${joined.length} bytes, sha256 ${createHash('sha256').update(joined).digest('hex').slice(0, 16)}`;
  return {
    magic: bytes.subarray(0, 4).toString('hex'),
    type: fields(payload(1)).map((field) => field.payload.toString()),
    ...Object.fromEntries(Object.entries(parts).map(([name, pieces]) => [name, summary(Buffer.concat(pieces))])),
  };
}
