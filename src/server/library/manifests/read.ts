// Reads objects from files and folders.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ConfigurationError } from '../../../base/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../base/json.ts';
import { describeFileError } from '../../../config/files.ts';
import { decodeFile } from '../../../model/codec/file-text.ts';
import { parseJson, stringifyJson } from '../../../model/codec/json.ts';
import { asList } from '../checks.ts';
import type { ManifestSource } from '../types.ts';

const EXTENSION = /\.(ya?ml|json)$/i;
/** Hidden files are editors' and file systems' own, and a kustomization is no object of the API. */
const PASSED_OVER = /^\.|^kustomization\.ya?ml$/;

export interface Manifest {
  /** Its file, or its place in the options. */
  readonly origin: string;
  readonly object: JsonObject & { readonly apiVersion: string; readonly kind: string; readonly metadata?: JsonObject };
}

export const isDefinition = ({ object }: Manifest): boolean => object.kind === 'CustomResourceDefinition';

function manifestsIn(document: Json, origin: string): Manifest[] {
  if (Array.isArray(document)) return document.flatMap((item) => manifestsIn(item, origin));
  const { apiVersion, kind, items, metadata } = isObject(document) ? document : ({} as JsonObject);
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') {
    const shown = stringifyJson(document).slice(0, 80);
    throw new ConfigurationError(`${origin}: a manifest needs an apiVersion and a kind, and this has not both: ${shown}`);
  }
  const isList = kind.endsWith('List') && (Array.isArray(items) || kind === 'List') && !(isObject(metadata) && metadata.name);
  return isList ? manifestsIn(items ?? [], origin) : [{ origin, object: document as Manifest['object'] }];
}

/** Runs `read`, and names the place in whatever it throws. */
async function reading<T>(origin: string, read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw new ConfigurationError(`${origin}: ${describeFileError(error)}`, { cause: error });
  }
}

function filesAt(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => EXTENSION.test(name) && !PASSED_OVER.test(name));
  if (names.length === 0) throw new Error('the folder has no .yaml, .yml or .json file; folders inside it are not read');
  return names.sort().map((name) => join(path, name));
}

/** kubectl takes JSON objects one after another. Undefined for other text. */
function jsonValuesIn(text: string): Json[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  // In JSON, a brace follows a brace only between two values or inside a string.
  const listed = text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\}(?=\s*\{)/g, (_, string) => string ?? '},');
  try {
    return parseJson(`[${listed}]`) as Json[];
  } catch {
    return undefined;
  }
}

async function documentsIn(file: string): Promise<Json[]> {
  const text = decodeFile(readFileSync(file));
  return jsonValuesIn(text) ?? (await import('../../../model/codec/yaml.ts')).parseYamlDocuments(text);
}

async function readSource(source: ManifestSource, place: string): Promise<{ origin: string; manifests: Manifest[] }> {
  if (typeof source !== 'string' && !(source instanceof URL)) {
    return { origin: place, manifests: manifestsIn(await reading(place, () => parseJson(stringifyJson(source))), place) };
  }
  const path = await reading(place, () => (typeof source === 'string' ? source : fileURLToPath(source)));
  const manifests: Manifest[][] = [];
  for (const file of await reading(path, () => filesAt(path))) {
    manifests.push(manifestsIn(await reading(file, () => documentsIn(file)), file));
  }
  return { origin: path, manifests: manifests.flat() };
}

export async function readManifests(
  option: 'crds' | 'manifests',
  sources: ManifestSource | readonly ManifestSource[] | undefined,
): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for (const [at, source] of asList(sources).entries()) {
    const { origin, manifests } = await readSource(source, `options.${option}[${at}]`);
    const wanted = option === 'crds' ? manifests.filter(isDefinition) : manifests;
    if (wanted.length === 0)
      throw new ConfigurationError(`${origin}: it holds no ${option === 'crds' ? 'CustomResourceDefinition' : 'object'}`);
    found.push(wanted);
  }
  return found.flat();
}
