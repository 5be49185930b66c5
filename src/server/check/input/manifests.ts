// Finds the objects in a file, and what is wrong with it whatever the release.
import { isObject, type Json, type JsonObject } from '../../../base/json.ts';
import { formatPath, type Path } from '../../../model/codec/decode-error.ts';
import type { Place, Places, RepeatedKey } from '../../../model/codec/places.ts';
import type { Finding, ObjectName } from '../finding.ts';
import { type Document, documentsIn, type Mistake } from './documents.ts';
import type { InputFile } from './files.ts';

export interface Manifest {
  readonly file: string;
  readonly source: string | undefined;
  readonly places: Places;
  readonly start: Place;
  /** As it was written. It must not be changed, as the places are noted by its parts. */
  readonly object: JsonObject;
  readonly id: ObjectName;
}

export interface Contents {
  readonly manifests: Manifest[];
  readonly findings: Finding[];
}

const textOf = (value: Json | undefined): string | undefined =>
  value === null || value === undefined || typeof value === 'object' || value === '' ? undefined : String(value);

export const whereIs = ({ file, start }: Manifest): string => `${file}:${start.line}`;

/** Every list and mapping in a value, the shallowest first. */
export function* containersIn(root: Json): Generator<[container: Json[] | JsonObject, path: Path]> {
  const pending: [Json | undefined, Path][] = [[root, []]];
  for (const [value, path] of pending) {
    if (typeof value !== 'object' || value === null) continue;
    yield [value, path];
    for (const [step, member] of Array.isArray(value) ? value.entries() : Object.entries(value))
      if (typeof member === 'object') pending.push([member, [...path, step]]);
  }
}

class Collector {
  readonly #file: InputFile;
  readonly #document: Document;
  readonly #contents: Contents;

  constructor(file: InputFile, document: Document, contents: Contents) {
    this.#file = file;
    this.#document = document;
    this.#contents = contents;
  }

  collect(): void {
    const { value, places } = this.#document;
    const { manifests } = this.#contents;
    const before = manifests.length;
    if (value === null) return;
    this.#visit(value, places.start, {});
    if (places.repeated.length > 0) this.#reportRepeats(manifests.slice(before));
  }

  #add({ line, column }: Place, said: Pick<Finding, 'severity' | 'message' | 'object' | 'field'>): void {
    this.#contents.findings.push({ file: this.#file.name, line, column, source: this.#document.source, ...said });
  }

  #refuse(message: string, value: Json, start: Place, field?: string): void {
    const place = field && this.#document.places.of(value as object, field);
    this.#add(place || start, { severity: 'error', message, field });
  }

  /** The items of a typed list, such as a PodList, may leave their type to it. */
  #visit(value: Json, start: Place, implied: Partial<ObjectName>): void {
    if (isObject(value)) this.#visitObject(value, start, implied);
    else if (!Array.isArray(value)) this.#refuse('a manifest must be a mapping with an apiVersion and a kind', value, start);
    else for (const [at, item] of value.entries()) this.#visit(item, this.#document.places.of(value, at) ?? start, implied);
  }

  #visitObject(object: JsonObject, start: Place, implied: Partial<ObjectName>): void {
    const { places, source } = this.#document;
    const [apiVersion, kind] = [textOf(object.apiVersion ?? implied.apiVersion), textOf(object.kind ?? implied.kind)];
    if (!apiVersion) this.#refuse('Required value: give text such as v1 or apps/v1', object, start, 'apiVersion');
    if (!kind) this.#refuse('Required value: give text such as Deployment', object, start, 'kind');
    if (!apiVersion || !kind) return;

    const { name, generateName, namespace } = isObject(object.metadata) ? object.metadata : ({} as JsonObject);
    const isList = kind === 'List' || (kind.endsWith('List') && object.items !== undefined && !name);
    const items = object.items ?? [];
    if (!isList) {
      const id = { apiVersion, kind, namespace: textOf(namespace), name: textOf(name) ?? textOf(generateName) };
      this.#contents.manifests.push({ file: this.#file.name, source, places, start, object, id });
    } else if (!Array.isArray(items)) this.#refuse('must be a list', object, start, 'items');
    else this.#visit(items, start, kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) });
  }

  #reportRepeats(manifests: readonly Manifest[]): void {
    const { repeated } = this.#document.places;
    const owners = new Map<object, { id: ObjectName; path: Path } | undefined>(
      repeated.map(({ mapping }) => [mapping, undefined]),
    );
    for (const { object, id } of manifests) {
      for (const [container, path] of containersIn(object))
        if (owners.has(container) && !owners.get(container)) owners.set(container, { id, path });
    }
    const report = ({ mapping, key, first, again }: RepeatedKey): void => {
      const owner = owners.get(mapping);
      // Under a Secret's key, a mapping is its value.
      const isShown = owner && (owner.id.kind !== 'Secret' || owner.path.length < 2 || owner.path[0] === 'metadata');
      const field = isShown ? formatPath([...owner.path, key]) : undefined;
      this.#add(again, { severity: 'error', object: owner?.id, field, message: `duplicate key: line ${first.line} has it too` });
    };
    repeated.forEach(report);
  }
}

/** One that has forgotten or misspelt its kind, or its apiVersion, still does. */
function looksLikeManifest(value: Json): boolean {
  if (Array.isArray(value)) return value.some(looksLikeManifest);
  return isObject(value) && Object.keys(value).filter((key) => /^(apiVersion|kind|metadata|spec|items)$/i.test(key)).length >= 2;
}

function isOther(documents: readonly (Document | Mistake)[]): boolean {
  const filled = documents.filter((document) => !('value' in document) || document.value !== null);
  return filled.length > 0 && filled.every((document) => 'value' in document && !looksLikeManifest(document.value));
}

export function contentsOf(files: readonly InputFile[]): Contents {
  const contents: Contents = { manifests: [], findings: [] };
  for (const file of files) {
    const documents = documentsIn(file.bytes);
    const whySkipped =
      file.mayBeOther && isOther(documents) ? 'this is no manifest: it has no apiVersion and kind' : file.whySkipped;
    if (whySkipped) contents.findings.push({ severity: 'skipped', file: file.name, line: 1, column: 1, message: whySkipped });
    for (const document of whySkipped ? [] : documents) {
      if ('value' in document) new Collector(file, document, contents).collect();
      else contents.findings.push({ severity: 'error', file: file.name, ...document });
    }
  }
  return contents;
}
