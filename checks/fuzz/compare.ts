// What two correct servers must agree on in a reply, and a name for each way in which they do not.

import { readdirSync } from 'node:fs';
import { isObject, type Json, type JsonObject } from '../../src/base/json.ts';
import { IMMUTABLE } from '../../src/base/phrases/fields.ts';
import { differences, observe } from '../parity/observe.mjs';
import type { Reply } from './server.ts';
import { PATCH_TYPES, type Step } from './step.ts';
import { edited, pathsIn, textAt, valueAt } from './tree.ts';

export interface Difference {
  readonly step: Step;
  readonly reference: Reply;
  readonly product: Reply;
  /** Each of the form `path: reference X, product Y`. */
  readonly lines: readonly string[];
  /** What the real server answered, where it matters: enough to test for the difference without that server. */
  readonly answer: JsonObject;
  /** The same for differences that likely have one cause. */
  readonly signature: string;
}

async function loadPhrases(): Promise<string[]> {
  const folder = new URL('../../src/base/phrases/', import.meta.url);
  const files = readdirSync(folder).filter((name) => name.endsWith('.ts'));
  const modules: object[] = await Promise.all(files.map((name) => import(new URL(name, folder).href)));
  return modules.flatMap((module) => Object.values(module)).filter((phrase) => typeof phrase === 'string');
}

const PHRASES = await loadPhrases();

/** Prose, credentials and readings of the clock, at the end of a path. */
const OWN_TO_EACH_SERVER =
  /(columnDefinitions\.\d+\.description|rows\.\d+\.conditions\.0\.message|^status\.(token|error|evaluationError)|credential-id\.0)$/;
/** Also where a case has put more text right after it. */
const UID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
const DURATION = /^(\d+[smhdy])+$/;
const ALLOCATED_PORT = /:3[0-2]\d{3}\//g;

const identityOf = (entry: Json): string =>
  ['manager', 'operation', 'apiVersion', 'subresource'].map((name) => textAt(entry, name)).join();

function steady(body: Json, hasOwnMessages: boolean): Json {
  let result = body;
  for (const path of pathsIn(body).reverse()) {
    const value = valueAt(result, path);
    const at = path.join('.');
    // Managers are listed by time, and the two servers may see a second pass at different steps.
    if (path.at(-1) === 'managedFields' && Array.isArray(value))
      result = edited(
        result,
        path,
        value.toSorted((left, right) => identityOf(left).localeCompare(identityOf(right))),
      );
    else if (/^status\.\w*esourceRules$/.test(at) && Array.isArray(value))
      result = edited(result, path, value.map((rule) => JSON.stringify(rule)).sort());
    else if (typeof value !== 'string') continue;
    else if (OWN_TO_EACH_SERVER.test(at) || (hasOwnMessages && /conditions\.\d+\.message$/.test(at)))
      result = edited(result, path, '<own>');
    else if (UID.test(value)) result = edited(result, path, value.replaceAll(new RegExp(UID, 'g'), '<uid>'));
    else if (path.at(-2) === 'cells')
      result = edited(result, path, value.replace(DURATION, '<age>').replace(ALLOCATED_PORT, ':<port>/'));
  }
  return result;
}

const asSet = (items: Json | undefined): JsonObject =>
  Object.fromEntries((Array.isArray(items) ? items : []).map((item) => [`[${item}]`, true]));

export function view(reply: Reply, sent: string, hasOwnMessages: boolean): JsonObject {
  const options = { says: PHRASES, managedFields: true, sent };
  const seen = observe({ ...reply, body: steady(reply.body, hasOwnMessages) ?? '' }, options as object) as JsonObject;
  // What the real server warns of before it gives up on a body follows from how far it got.
  if (reply.status === 400) seen.warnings = undefined;
  // A name that the server made up from generateName.
  const name = textAt(seen, 'body', 'details', 'name');
  if (name && sent.includes('generateName') && !sent.includes(JSON.stringify(name)))
    seen.body = edited(seen.body, ['details', 'name'], '<generated>');
  const causes = ['body', 'details', 'causes'];
  const { says, ...rest } = edited(seen, causes, undefined);
  // In the order in which one difference explains the next.
  return { status: reply.status, causes: asSet(valueAt(seen, causes)), ...rest, says: asSet(says) };
}

/** Each value that holds no other, by its path. */
export function leavesOf(seen: JsonObject): Record<string, string> {
  const leaves = pathsIn(seen).filter((path) => pathsIn(valueAt(seen, path)).length === 0);
  return Object.fromEntries(leaves.map((path) => [path.join('.'), JSON.stringify(valueAt(seen, path))]));
}

const statusOf = ({ status, body }: Reply): string => {
  const cause = valueAt(body, ['details', 'causes', 0]);
  return isObject(cause) && status === 422 ? `422 ${cause.field} ${cause.reason}` : String(status);
};

/** Leaves out what varies between two sightings of one fault: subscripts, keys, and the way to a pod's spec. */
const general = (text: string): string =>
  text
    .replace(/(spec\.jobTemplate\.)?(spec\.)?template\.spec\.|(?<=[ .[])spec\.(?=\w+(ontainers|olumes))/g, '')
    .replace(/\b(init|ephemeral)C/g, 'c')
    .replace(/(?<=\w)\[[^\]]*\]|\.\d+\b/g, '')
    .replace(/(fieldsV1|labels|annotations|\.data)\..*/, '$1');

export function compare(
  step: Step,
  reference: Reply,
  product: Reply,
  sent: string,
  hasOwnMessages: boolean,
): Difference | undefined {
  const [expected, actual] = [view(reference, sent, hasOwnMessages), view(product, sent, hasOwnMessages)];
  const all: string[] = differences(expected, actual);
  // A phrase too many does no harm, but for the one on which programs delete the object.
  const lines = all.filter((line) => !/^says\..*: reference nothing/.test(line) || line.includes(IMMUTABLE));
  const [first] = lines;
  if (first === undefined) return undefined;
  const verb = Object.entries(PATCH_TYPES).find(([, type]) => type === step.type)?.[0] ?? step.method;
  const where = first.slice(0, first.indexOf(': reference '));
  const side = first.includes(': reference nothing') ? 'only ours' : first.endsWith('product nothing') ? 'only theirs' : '';
  const what = where === 'status' ? `${statusOf(reference)} against ${statusOf(product)}` : where;
  const signature = `${/^(status|warnings)$|managedFields/.test(where) ? `${verb} ` : ''}${general(what)} ${side}`.trim();
  const [theirs, ours] = [leavesOf(expected), leavesOf(actual)];
  const differing = Object.keys({ ...theirs, ...ours }).filter(
    (path) => theirs[path] !== ours[path] && !(path.startsWith('says') && ours[path]),
  );
  const shown = ['status', ...differing.slice(0, where === 'status' ? 2 : 4)];
  const answer = Object.fromEntries(shown.map((path) => [path, theirs[path] ?? 'nothing']));
  return { step, reference, product, lines, signature, answer };
}
