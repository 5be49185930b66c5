// OpenAPI 2 as protobuf, in the messages of Google's gnostic project, which is how kubectl and Helm ask for it.

import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import { stringifyJson } from './json.ts';
import { FIXED64, tagOf } from './protobuf/tags.ts';
import { type Writer, written } from './protobuf/writer.ts';
import { stringifyYaml } from './yaml/writer.ts';

/** Writes a value as a field. A value of the wrong type, as an extension server might send, is left out. */
type Encoder = (writer: Writer, number: number, value: Json | undefined) => void;
type Fields = Readonly<Record<string, readonly [number: number, encode: Encoder]>>;

const text: Encoder = (writer, number, value) => {
  if (typeof value === 'string') writer.stringField(number, value);
};

const flag: Encoder = (writer, number, value) => {
  if (value === true) writer.integerField(number, 1);
};

const integer: Encoder = (writer, number, value) => {
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) writer.integerField(number, value as number);
};

const double: Encoder = (writer, number, value) => {
  if (typeof value !== 'number' && typeof value !== 'bigint') return;
  writer.double(Number(value));
  writer.unsigned(tagOf(number, FIXED64));
};

/** Each item of a list, or a lone value. The writer goes backwards. */
const repeated =
  (encode: Encoder): Encoder =>
  (writer, number, value) => {
    for (const item of Array.isArray(value) ? value.toReversed() : [value]) encode(writer, number, item);
  };

/** A message that holds nothing but the value, as this field. */
const inside =
  (innerNumber: number, encode: Encoder): Encoder =>
  (writer, number, value) => {
    const mark = writer.length;
    encode(writer, innerNumber, value);
    writer.messageField(number, mark);
  };

/** A map, as a list of names and values. */
const named =
  (encode: Encoder): Encoder =>
  (writer, number, value) => {
    for (const [name, member] of Object.entries(isObject(value) ? value : {}).reverse()) {
      if (member === undefined) continue;
      const mark = writer.length;
      encode(writer, 2, member);
      writer.stringField(1, name);
      writer.messageField(number, mark);
    }
  };

/** Free-form values travel as YAML. */
const anything = inside(2, (writer, number, value) =>
  writer.stringField(number, typeof value === 'object' ? stringifyYaml(value) : stringifyJson(value)),
);
const extension = named(anything);

function writeMembers(writer: Writer, object: JsonObject, fields: Fields, extensionNumber?: number): void {
  for (const [key, member] of Object.entries(object).reverse()) {
    if (member === undefined) continue;
    const field = Object.hasOwn(fields, key) ? fields[key] : undefined;
    if (field) field[1](writer, field[0], member);
    else if (extensionNumber && key.startsWith('x-')) extension(writer, extensionNumber, { [key]: member });
  }
}

const message =
  (fields: Fields, extensionNumber?: number): Encoder =>
  (writer, number, value) => {
    const mark = writer.length;
    if (isObject(value)) writeMembers(writer, value, fields, extensionNumber);
    writer.messageField(number, mark);
  };

/** The first of several forms that suits the value. */
const either =
  (isFirst: (value: JsonObject) => boolean, first: Encoder, second: Encoder): Encoder =>
  (writer, number, value) =>
    (isObject(value) && isFirst(value) ? first : second)(writer, number, value);

const texts = repeated(text);
const innerSchema: Encoder = (writer, number, value) => schema(writer, number, value);

const schema: Encoder = message(
  {
    $ref: [1, text],
    format: [2, text],
    title: [3, text],
    description: [4, text],
    default: [5, anything],
    multipleOf: [6, double],
    maximum: [7, double],
    exclusiveMaximum: [8, flag],
    minimum: [9, double],
    exclusiveMinimum: [10, flag],
    maxLength: [11, integer],
    minLength: [12, integer],
    pattern: [13, text],
    maxItems: [14, integer],
    minItems: [15, integer],
    uniqueItems: [16, flag],
    maxProperties: [17, integer],
    minProperties: [18, integer],
    required: [19, texts],
    enum: [20, repeated(anything)],
    additionalProperties: [21, either(isObject, inside(1, innerSchema), inside(2, flag))],
    type: [22, inside(1, texts)],
    items: [23, inside(1, repeated(innerSchema))],
    allOf: [24, repeated(innerSchema)],
    properties: [25, inside(1, named(innerSchema))],
  },
  31,
);

const PLACED: Fields = { required: [1, flag], in: [2, text], description: [3, text], name: [4, text] };
const bodyParameter = message({
  description: [1, text],
  name: [2, text],
  in: [3, text],
  required: [4, flag],
  schema: [5, schema],
});
const queryParameter = message({ ...PLACED, type: [6, text], uniqueItems: [20, flag] });
const pathParameter = message({ ...PLACED, type: [5, text], uniqueItems: [19, flag] });
const parameter = either(
  (value) => value.in === 'body',
  inside(1, bodyParameter),
  inside(
    2,
    either((value) => value.in === 'path', inside(4, pathParameter), inside(3, queryParameter)),
  ),
);
const parameters = repeated(either((value) => '$ref' in value, inside(2, message({ $ref: [1, text] })), inside(1, parameter)));
const response = inside(1, message({ description: [1, text], schema: [2, inside(1, schema)] }));

const operation = message(
  {
    tags: [1, texts],
    description: [3, text],
    operationId: [5, text],
    produces: [6, texts],
    consumes: [7, texts],
    parameters: [8, parameters],
    responses: [9, inside(1, named(response))],
    schemes: [10, texts],
  },
  13,
);

const pathItem = message({
  get: [2, operation],
  put: [3, operation],
  post: [4, operation],
  delete: [5, operation],
  options: [6, operation],
  head: [7, operation],
  patch: [8, operation],
  parameters: [9, parameters],
});

const HEAD: Fields = {
  swagger: [1, text],
  info: [2, message({ title: [1, text], version: [2, text] })],
  parameters: [10, inside(1, named(parameter))],
};

/** These two give the entries of a map, which can be joined with others. */
export const encodePaths = (paths: JsonObject): Buffer => written((writer) => named(pathItem)(writer, 2, paths));
export const encodeDefinitions = (definitions: JsonObject): Buffer => written((writer) => named(schema)(writer, 1, definitions));

/** The pieces of a whole document, to be joined. */
export function documentPieces(head: JsonObject, paths: readonly Buffer[], definitions: readonly Buffer[]): Buffer[] {
  const field = (number: number, entries: readonly Buffer[]): Buffer[] => [
    written((writer) =>
      writer.fieldHeader(
        number,
        entries.reduce((size, entry) => size + entry.length, 0),
      ),
    ),
    ...entries,
  ];
  return [written((writer) => writeMembers(writer, head, HEAD)), ...field(8, paths), ...field(9, definitions)];
}
