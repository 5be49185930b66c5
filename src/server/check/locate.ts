// From a field as the server names it to its place in the file. The server writes keys that hold dots without quotes, names
// some fields after its own types, and speaks of fields that it has filled in or that are missing.
import { getMember, isObject, type Json, type JsonObject } from '../../base/json.ts';
import type { Path } from '../../model/codec/decode-error.ts';
import type { Place, Step } from '../../model/codec/places.ts';
import type { Finding, Remark } from './finding.ts';
import { containersIn, type Manifest } from './input/manifests.ts';

/** Where a field that the server names may have been written instead. */
const WRITTEN_AS: readonly (readonly [RegExp, string])[] = [
  [/^data\b/, 'stringData'],
  [/^spec\.validation\b/, 'spec.versions[0].schema'],
  [/^spec\.(subresources|additionalPrinterColumns|selectableFields)\b/, 'spec.versions[0].$1'],
  [/^(?:spec\.version|status\.storedVersions)\b(?:\[\d+\])?/, 'spec.versions'],
  [/(^|\.)template\.(labels|annotations)\b/, '$1template.metadata.$2'],
  [/\.serviceAccountName$/, '.serviceAccount'],
  [/^spec\.clusterIPs\b(?:\[0\])?/, 'spec.clusterIP'],
];

const SHOWN_VALUE = /^(?:Invalid value|Unsupported value|Duplicate value|Not found): ("(?:[^"\\]|\\.)+"|-?[1-9]\d*)(?::|$)/;
/** A schema's complaints show the type in place of the value. */
const TYPE_NAME = /^"(object|array|string|integer|number|boolean|null)"$/;

export function memberOf(value: Json | undefined, step: Step): Json | undefined {
  if (Array.isArray(value)) return typeof step === 'number' ? value[step] : undefined;
  return isObject(value) ? getMember(value, String(step)) : undefined;
}

/** The step of `value` with which `rest` starts, and how many characters it takes. Of several keys, the longest. */
function firstStep(value: Json | undefined, rest: string): [Step, number] | undefined {
  if (Array.isArray(value)) {
    const [written, index] = /^(?:\[|\.)(\d+)\]?/.exec(rest) ?? [];
    return written && Number(index) < value.length ? [Number(index), written.length] : undefined;
  }
  let best: [Step, number] | undefined;
  for (const key of isObject(value) ? Object.keys(value) : []) {
    const written = [`.${key}`, `[${key}]`].find((form) => rest.startsWith(form) && '.['.includes(rest.charAt(form.length)));
    if (written && written.length > (best?.[1] ?? 0)) best = [key, written.length];
  }
  return best;
}

function follow(object: JsonObject, field: string): { path: Step[]; rest: string } {
  const path: Step[] = [];
  let rest = field.startsWith('[') ? field : `.${field}`;
  let value: Json | undefined = object;
  for (let next = firstStep(value, rest); next; next = firstStep(value, rest)) {
    path.push(next[0]);
    value = memberOf(value, next[0]);
    rest = rest.slice(next[1]);
  }
  return { path, rest };
}

/** As much of a field as the object has. */
export function pathTo(object: JsonObject, field: string): Path {
  const { path, rest } = follow(object, field);
  if (!rest) return path;
  const others = WRITTEN_AS.filter(([named]) => named.test(field)).map(([named, other]) =>
    follow(object, field.replace(named, other)),
  );
  return others.find((other) => other.path.length > path.length)?.path ?? path;
}

/** The server names a whole map for one bad key or value in it, and shows that. */
function narrowed(object: JsonObject, path: Path, message: string): Path {
  const [, shown] = SHOWN_VALUE.exec(message) ?? [];
  if (!shown || TYPE_NAME.test(shown)) return path;
  const isShown = (value: unknown): boolean =>
    typeof value !== 'object' && [String(value), JSON.stringify(String(value))].includes(shown);
  const matches: Path[] = [];
  for (const [container, below] of containersIn(path.reduce<Json | undefined>(memberOf, object) ?? null)) {
    for (const [step, member] of Array.isArray(container) ? container.entries() : Object.entries(container))
      if ((typeof step === 'string' && isShown(step)) || isShown(member)) matches.push([...path, ...below, step]);
    if (matches.length > 0) break;
  }
  return (message.startsWith('Duplicate') ? matches.at(-1) : matches[0]) ?? path;
}

export const pathOf = ({ object }: Manifest, { path, field, message }: Remark): Path =>
  path ?? (field ? narrowed(object, pathTo(object, field), message) : []);

/** A field that the file does not have is reported at the nearest one around it. */
function placeOf({ object, places, start }: Manifest, path: Path): Place {
  let place = start;
  let value: Json | undefined = object;
  for (const step of path) {
    if (typeof value !== 'object' || value === null) break;
    place = places.of(value, step) ?? place;
    value = memberOf(value, step);
  }
  return place;
}

export function findingOf(manifest: Manifest, remark: Remark): Finding {
  const { file, source, id } = manifest;
  const { line, column } = placeOf(manifest, pathOf(manifest, remark));
  return { severity: remark.severity, file, line, column, source, object: id, field: remark.field, message: remark.message };
}
