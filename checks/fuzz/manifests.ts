// Reads the objects in a folder of real manifests.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { loadAll } from 'js-yaml';
import { isObject, type Json, type JsonObject } from '../../src/base/json.ts';

/** An object may stand in a list, or be wrapped with notes on where it came from. */
function objectsIn(value: Json | undefined): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(objectsIn);
  if (!isObject(value)) return [];
  return value.kind && value.apiVersion && !value.items ? [value] : Object.values(value).flatMap(objectsIn);
}

/** Takes every JSON and YAML file, gzipped or not, at any depth. */
export function readManifests(folder: string): JsonObject[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /\.(json|ya?ml)(\.gz)?$/.test(name));
  return names.sort().flatMap((name) => {
    const bytes = readFileSync(join(folder, name));
    const text = (name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
    return objectsIn(name.includes('.json') ? JSON.parse(text) : (loadAll(text) as Json[]));
  });
}
