// Replies that hold a list. Each is written item by item, so that its size does not decide the memory that it takes.
import { notAcceptable } from '../../base/errors.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { PROTOBUF_TYPE, YAML_TYPE } from '../../http/accept.ts';
import { BLOCK_BYTES } from '../../http/blocks.ts';
import { ChunkedReply } from '../../http/chunked-reply.ts';
import type { Exchange, RecordedList } from '../../http/exchange.ts';
import { wantsPrettyJson } from '../../http/reply.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import { encodeProtobuf } from '../../model/codec/protobuf.ts';
import type { TypeName } from '../../model/object.ts';
import { builtinSchema, namedSchema } from '../../model/schema/builtin.ts';
import type { Entry } from '../../storage/cache/entry.ts';
import { reserve } from '../memory.ts';
import type { Page } from '../read/page.ts';
import type { Request } from '../request.ts';
import type { Resource } from '../resource.ts';
import { ENVELOPE_END, envelopeStart, FIELD_1, FIELD_2, field, fieldLength, fieldStart, Splice } from '../splice.ts';
import type { Format } from './format.ts';
import { partialOf, Tabulator } from './table.ts';

/** Looking at the time costs as much as copying a small item, so it is done once for this many bytes of them. */
const BYTES_PER_CHECK = 32 * 1024;
/** What is worked out to measure an item is kept for writing it, in this many cases at most. */
const MAX_KEPT_MESSAGES = 20_000;
/** What a list holds for each item until it has been sent. One that holds no more than a block is not counted. */
const BYTES_PER_ITEM = 64;
const COMMA = 0x2c;

/** A list as a frame with a member for its items, and what each entry becomes there. */
interface Shape {
  readonly frame: object;
  readonly member: string;
  /** What the member is when there are no items. */
  readonly none: [] | null;
  item(entry: Entry): object;
}

interface Writer {
  readonly head: Buffer;
  readonly tail: Buffer;
  writeItem(reply: ChunkedReply, entry: Entry, position: number): void;
}

function shapeOf(exchange: Exchange, format: Format, resource: Resource, { metadata }: Page): Shape {
  const { form } = resource;
  if (format.as === 'PartialObjectMetadata') throw notAcceptable('this reply is a list: ask for PartialObjectMetadataList');
  if (format.as === 'Table') {
    const tabulator = new Tabulator(resource.kind, format.metaVersion, exchange.query);
    const item = (entry: Entry): object => tabulator.row(form.read(entry), exchange.receivedAt);
    return {
      frame: tabulator.frame(metadata),
      member: 'rows',
      none: resource.kind.columns || resource.kind.custom ? [] : null,
      item,
    };
  }
  if (format.as) {
    const frame = { kind: format.as, apiVersion: format.metaVersion, metadata };
    return {
      frame,
      member: 'items',
      none: null,
      item: (entry) => partialOf(resource.kind, form.read(entry), format.metaVersion),
    };
  }
  const frame = { kind: resource.listKind, apiVersion: resource.apiVersion, metadata };
  if (resource.kind.custom) frame.metadata = { continue: '', ...metadata };
  return { frame, member: 'items', none: [], item: (entry) => form.read(entry) };
}

function jsonWriter({ frame, member, none }: Shape, isEmpty: boolean, item: (entry: Entry) => Buffer): Writer {
  const opening = `${stringifyJson(frame).slice(0, -1)},"${member}":`;
  return {
    head: Buffer.from(isEmpty ? opening + JSON.stringify(none) : `${opening}[`),
    tail: Buffer.from(isEmpty ? '}\n' : ']}\n'),
    writeItem(reply: ChunkedReply, entry: Entry, position: number): void {
      if (position > 0) {
        const offset = reply.reserve(1);
        reply.chunk[offset] = COMMA;
      }
      reply.append(item(entry));
    },
  };
}

/** For indented text: prints the list around one marker, and puts the items where the marker was. */
function textWriter(
  shape: Shape,
  isEmpty: boolean,
  print: (value: unknown) => string,
  item: (object: object, position: number) => string,
): Writer {
  const marker = crypto.randomUUID();
  const text = print({ ...shape.frame, [shape.member]: isEmpty ? shape.none : [marker] });
  const [head = '', tail = ''] = text.split(new RegExp(`\\n {4}"${marker}"|- "?${marker}"?\\n`));
  return {
    head: Buffer.from(head),
    tail: Buffer.from(tail),
    writeItem: (reply, entry, position) => reply.append(Buffer.from(item(shape.item(entry), position))),
  };
}

/** Protobuf puts a message's length before it, so this measures every item first. */
async function protobufWriter(exchange: Exchange, format: Format, resource: Resource, shape: Shape, page: Page): Promise<Writer> {
  const { form, kind } = resource;
  const messageOf = (entry: Entry): Splice | Buffer =>
    kind.custom || (format.as && kind.standIns)
      ? encodeProtobuf(builtinSchema('meta.k8s.io/v1', 'PartialObjectMetadata'), shape.item(entry))
      : new Splice(form.protobuf(entry), entry.revision, format.as !== undefined);

  const metadata = encodeProtobuf(namedSchema('io.k8s.apimachinery.pkg.apis.meta.v1.ListMeta'), page.metadata);
  const messages: (Splice | Buffer | undefined)[] = [];
  let length = fieldLength(metadata.length);
  let unchecked = 0;
  let fetchedBytes = 0;
  for (const entry of page.entries) {
    const served = format.as ? undefined : form.served(entry);
    const message = served?.messageLength ? undefined : messageOf(entry);
    if (served && message) served.messageLength = message.length;
    length += fieldLength(message?.length ?? served?.messageLength ?? 0);
    // A splice keeps fetched bytes in memory. A block of them is worth that, as a second fetch would count as their reuse.
    const isFetched = !entry.held && message instanceof Splice;
    if (isFetched) fetchedBytes += entry.size;
    if (messages.length < MAX_KEPT_MESSAGES) messages.push(isFetched && fetchedBytes > BLOCK_BYTES ? undefined : message);
    unchecked += entry.size;
    if (unchecked < BYTES_PER_CHECK) continue;
    unchecked = 0;
    if (shouldYield()) await nextTurn(exchange);
  }
  // The v1beta1 list of partial objects has its two fields the other way round.
  const isSwapped = format.metaVersion.endsWith('beta1');
  return {
    head: Buffer.concat([
      envelopeStart(shape.frame as TypeName),
      fieldStart(FIELD_2, length),
      field(isSwapped ? FIELD_2 : FIELD_1, metadata),
    ]),
    tail: ENVELOPE_END,
    writeItem(reply: ChunkedReply, entry: Entry, position: number): void {
      const message = messages[position] ?? messageOf(entry);
      if (position < messages.length) messages[position] = undefined;
      const offset = reply.reserve(fieldLength(message.length));
      if (message instanceof Splice) message.writeField(reply.chunk, offset);
      else reply.chunk.set(field(FIELD_2, message), offset);
      if (isSwapped) reply.chunk[offset] = FIELD_1;
    },
  };
}

async function writerOf(exchange: Exchange, format: Format, resource: Resource, shape: Shape, page: Page): Promise<Writer> {
  const isEmpty = page.entries.length === 0;
  if (format.type === PROTOBUF_TYPE) return protobufWriter(exchange, format, resource, shape, page);
  if (format.type === YAML_TYPE) {
    const { stringifyYaml } = await import('../../model/codec/yaml.ts');
    return textWriter(shape, isEmpty, stringifyYaml, (object) => stringifyYaml([object]));
  }
  if (wantsPrettyJson(exchange)) {
    const print = (value: unknown): string => stringifyJson(value, true);
    return textWriter(shape, isEmpty, print, (object, position) =>
      `${position > 0 ? ',' : ''}\n${print(object)}`.replaceAll('\n', '\n    '),
    );
  }
  if (format.as) return jsonWriter(shape, isEmpty, (entry) => Buffer.from(stringifyJson(shape.item(entry))));
  return jsonWriter(shape, isEmpty, (entry) => resource.form.json(entry, true));
}

function recordedListOf(format: Format, { form }: Resource, shape: Shape, { entries }: Page): RecordedList {
  return {
    frame: shape.frame,
    member: shape.member,
    length: entries.length,
    storedBytes: entries.reduce((sum, { size }) => sum + size, 0),
    item: (position) => shape.item(entries[position] as Entry),
    json: format.as ? undefined : (position) => form.json(entries[position] as Entry, false),
  };
}

export async function sendList({ core, exchange, resource }: Request, format: Format, page: Page): Promise<void> {
  const { entries } = page;
  const shape = shapeOf(exchange, format, resource, page);
  const recorded = exchange.recorder?.wantsResponse ? recordedListOf(format, resource, shape, page) : undefined;
  const bytes = BYTES_PER_ITEM * entries.length + (recorded?.storedBytes ?? 0);
  if (bytes > BLOCK_BYTES) await reserve(core, exchange, 'transfer', bytes + BLOCK_BYTES);
  const writer = await writerOf(exchange, format, resource, shape, page);
  if (recorded) exchange.recorder?.responseList(recorded);

  const reply = new ChunkedReply(exchange, format.type);
  reply.append(writer.head);
  for (let position = 0, unchecked = 0; position < entries.length; position++) {
    const entry = entries[position] as Entry;
    unchecked += entry.size;
    if (unchecked >= BYTES_PER_CHECK) {
      unchecked = 0;
      if (shouldYield()) await nextTurn(exchange);
    }
    writer.writeItem(reply, entry, position);
    if (reply.isFull) await reply.flush();
  }
  reply.append(writer.tail);
  await reply.end();
}
