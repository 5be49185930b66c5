// Prints operations as the `paths` of an OpenAPI document.
import { compareText, type JsonObject } from '../../base/json.ts';
import { splitApiVersion } from '../../model/object.ts';
import type { Features } from '../../model/release/features.ts';
import { type Dialect, META, referenceTo } from './dialect.ts';
import type { Operation } from './operations.ts';
import * as known from './parameters.ts';

const REASONS: Readonly<Record<number, string>> = { 200: 'OK', 201: 'Created', 202: 'Accepted' };

/** Some clients look for these without following references. */
const NEVER_SHARED = ['dryRun', 'fieldValidation', 'name'];
const sharedName = (parameter: known.Parameter): string => `${parameter.name}-${parameter.in}`;

function parameterObject({ name, in: place, type, description }: known.Parameter, dialect: Dialect): JsonObject {
  const common = { name, in: place, description, required: place === 'path' || undefined };
  const schema = { type, uniqueItems: true };
  return dialect === 'v2' ? { ...common, ...schema } : { ...common, schema };
}

/** The `parameters` of the OpenAPI 2 document, which its paths refer to. */
export function sharedParameters(features: Features): JsonObject {
  const groups = [known.LISTING, known.PATCHING, known.DELETING, ...Object.values(known.CONNECTING)];
  const all = [known.NAMESPACE, known.REST_OF_PATH, ...groups.flat()];
  const shared = all.filter((parameter) => !NEVER_SHARED.includes(parameter.name) && features.allows(parameter));
  return Object.fromEntries(shared.map((parameter) => [sharedName(parameter), parameterObject(parameter, 'v2')]));
}

function parameterList(parameters: readonly known.Parameter[], dialect: Dialect, features: Features): JsonObject[] {
  return [...new Set(parameters)]
    .filter((parameter) => features.allows(parameter))
    .sort((left, right) => compareText(left.name, right.name))
    .map((parameter) =>
      dialect === 'v2' && !NEVER_SHARED.includes(parameter.name)
        ? { $ref: `#/parameters/${sharedName(parameter)}` }
        : parameterObject(parameter, dialect),
    );
}

const contentOf = (types: readonly string[], schema: JsonObject): JsonObject =>
  Object.fromEntries(types.map((type) => [type, { schema }]));

function operationObject(operation: Operation, parameters: JsonObject[], dialect: Dialect): JsonObject {
  const { consumes, produces, body, reply, kind } = operation;
  const replySchema = reply ? referenceTo(reply, dialect) : { type: 'string' };
  const replyBody = dialect === 'v2' ? { schema: replySchema } : { content: contentOf(produces, replySchema) };
  const responses = Object.fromEntries(
    operation.statuses.map((status) => [status, { description: REASONS[status], ...replyBody }]),
  );
  const bodySchema = body ? referenceTo(body, dialect) : undefined;
  const required = body !== `${META}.DeleteOptions` || undefined;
  if (bodySchema && dialect === 'v2') parameters.unshift({ name: 'body', in: 'body', required, schema: bodySchema });
  return {
    tags: [operation.tag],
    description: operation.description,
    operationId: operation.id,
    parameters: parameters.length > 0 ? parameters : undefined,
    ...(dialect === 'v2'
      ? { consumes: consumes.length > 0 ? [...consumes] : undefined, produces: [...produces], schemes: ['https'] }
      : { requestBody: bodySchema && { content: contentOf(consumes, bodySchema), required } }),
    responses: { ...responses, 401: { description: 'Unauthorized' } },
    'x-kubernetes-action': operation.action,
    'x-kubernetes-group-version-kind': kind && { ...splitApiVersion(kind.apiVersion), kind: kind.kind },
  };
}

/** The parameters that all of a path's operations take are listed once, beside them. */
function pathItem(operations: readonly Operation[], dialect: Dialect, features: Features): JsonObject {
  const isCommon = (parameter: known.Parameter): boolean => operations.every(({ parameters }) => parameters.includes(parameter));
  const item: JsonObject = {};
  for (const operation of operations) {
    const own = operation.parameters.filter((parameter) => !isCommon(parameter));
    item[operation.method] = operationObject(operation, parameterList(own, dialect, features), dialect);
  }
  const common = parameterList(operations[0]?.parameters.filter(isCommon) ?? [], dialect, features);
  return common.length > 0 ? { ...item, parameters: common } : item;
}

export function printPaths(operations: readonly Operation[], dialect: Dialect, features: Features): JsonObject {
  const paths = [...new Set(operations.map(({ path }) => path))].sort();
  const operationsAt = (wanted: string): Operation[] => operations.filter(({ path }) => path === wanted);
  return Object.fromEntries(paths.map((path) => [path, pathItem(operationsAt(path), dialect, features)]));
}
