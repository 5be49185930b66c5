// Says an OpenAPI v2 document in v3, for an extension server that publishes only the former.
import { isObject, type Json, type JsonObject } from '../../base/json.ts';

const objectAt = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const listAt = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

function mapMembers(value: Json | undefined, map: (member: JsonObject, name: string) => Json | undefined): JsonObject {
  return Object.fromEntries(Object.entries(objectAt(value)).map(([name, member]) => [name, map(objectAt(member), name)]));
}

/** In v3 nothing may stand beside a reference, so one that has company goes into `allOf`. */
function schemaOf(schema: Json | undefined): Json | undefined {
  if (Array.isArray(schema)) return schema.map((item) => schemaOf(item) ?? null);
  if (!isObject(schema)) return schema;
  const { $ref, ...rest } = schema;
  for (const name of ['items', 'additionalProperties', 'allOf']) rest[name] = schemaOf(rest[name]);
  rest.properties &&= mapMembers(rest.properties, schemaOf);
  if (typeof $ref !== 'string') return rest;
  const reference = { $ref: $ref.replace('#/definitions/', '#/components/schemas/') };
  return Object.keys(schema).length === 1 ? reference : { ...rest, allOf: [reference] };
}

function contentOf(types: Json | undefined, schema: Json | undefined): JsonObject | undefined {
  return schema === undefined ? undefined : Object.fromEntries(listAt(types).map((type) => [type, { schema: schemaOf(schema) }]));
}

export function upgradeDocument(document: JsonObject): JsonObject {
  const shared = objectAt(document.parameters);
  const parametersOf = (holder: JsonObject): JsonObject[] =>
    listAt(holder.parameters)
      .map(objectAt)
      .map((parameter) =>
        typeof parameter.$ref === 'string' ? objectAt(shared[parameter.$ref.split('/').at(-1) ?? '']) : parameter,
      );
  const outsideBody = (holder: JsonObject): Json[] | undefined =>
    holder.parameters === undefined
      ? undefined
      : parametersOf(holder)
          .filter((parameter) => parameter.in !== 'body')
          .map(({ type, format, items, uniqueItems, ...rest }) => ({ ...rest, schema: { type, format, items, uniqueItems } }));

  function operationOf({
    consumes = document.consumes,
    produces = document.produces,
    schemes: _,
    ...operation
  }: JsonObject): Json {
    const body = parametersOf(operation).find((parameter) => parameter.in === 'body');
    return {
      ...operation,
      parameters: outsideBody(operation),
      requestBody: body && { content: contentOf(consumes, body.schema), required: body.required },
      responses: mapMembers(operation.responses, ({ schema, ...response }) => ({
        ...response,
        content: contentOf(produces, schema),
      })),
    };
  }

  const paths = mapMembers(document.paths, (path) => ({ ...mapMembers(path, operationOf), parameters: outsideBody(path) }));
  return { openapi: '3.0.0', info: document.info, paths, components: { schemas: mapMembers(document.definitions, schemaOf) } };
}
