// Invents a case as it runs: an object is created, and then read, changed and deleted in every way that it can be.
import type { Json, JsonObject } from '../../src/base/json.ts';
import { acceptOf, deleteOptions, FIELD_SELECTORS, listQuery, streamQuery, writeQuery } from './options.ts';
import { jsonPatch, mergePatch, strategicPatch } from './patches.ts';
import type { Random } from './random.ts';
import { type Shape, spoil } from './spoil.ts';
import { CLUSTER_IP, NAME, NAMESPACE, PATCH_TYPES, PROTOBUF_TYPE, type Step, UID, VERSION, YAML_TYPE } from './step.ts';
import type { Subject } from './subjects.ts';
import { edited, type Path, pathsIn, textAt, valueAt, withTexts } from './tree.ts';
import type { Trial } from './trial.ts';

/** The subresources that take the whole object, with the part of it that each is for. */
const PARTS: Readonly<Record<string, Path>> = {
  status: ['status'],
  approval: ['status'],
  finalize: ['spec'],
  resize: ['spec', 'containers', 0, 'resources'],
  ephemeralcontainers: ['spec', 'ephemeralContainers', 0],
};

/** The subresources that take another kind, each with a valid body. */
const POSTED: Readonly<Record<string, JsonObject>> = {
  binding: { apiVersion: 'v1', kind: 'Binding', target: { name: 'a' } },
  eviction: { apiVersion: 'policy/v1', kind: 'Eviction', deleteOptions: {} },
  token: { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: { audiences: ['a'], expirationSeconds: 600 } },
};

const STREAMS = ['log', 'exec', 'attach', 'portforward'];
const YEAR_MS = 365 * 24 * 3600 * 1000;

/** An object that the real server gave, without the values that it chose, so that it can be sent to both. */
function portable(object: JsonObject): JsonObject {
  const clusterIp = textAt(object, 'spec', 'clusterIP');
  let result = withTexts(object, {
    [textAt(object, 'metadata', 'uid') ?? UID]: UID,
    [textAt(object, 'metadata', 'namespace') ?? NAMESPACE]: NAMESPACE,
    ...(clusterIp?.includes('.') && !clusterIp.startsWith('10.96.0.') && { [`"${clusterIp}"`]: `"${CLUSTER_IP}"` }),
  });
  for (const name of ['managedFields', 'creationTimestamp', 'deletionTimestamp'])
    result = edited(result, ['metadata', name], undefined);
  for (const path of pathsIn(result)) {
    const value = valueAt(result, path);
    const isRecent = typeof value === 'string' && /^\d{4}-.*Z$/.test(value) && Math.abs(Date.parse(value) - Date.now()) < YEAR_MS;
    // Each server's controllers have their own words.
    if (path.at(-3) === 'conditions' && path.at(-1) === 'message') result = edited(result, path, 'a');
    if (isRecent) result = edited(result, path, '2020-01-02T03:04:05Z');
    if (/nodePort$/i.test(String(path.at(-1))) && Number(value) > 30_085) result = edited(result, path, undefined);
  }
  return edited(result, ['metadata', 'resourceVersion'], VERSION);
}

export class Story {
  readonly #random: Random;
  readonly #subject: Subject;
  readonly #trial: Trial;
  readonly #seed: JsonObject;
  readonly #name: string;
  readonly #path: string;
  /** What each manager applied last. */
  readonly #applied = new Map<string, JsonObject>();
  #stored: JsonObject | undefined;

  constructor(random: Random, subject: Subject, trial: Trial) {
    this.#random = random;
    this.#subject = subject;
    this.#trial = trial;
    this.#seed = this.#pickSeed();
    this.#name = textAt(this.#seed, 'metadata', 'name') ?? NAME;
    this.#path = `${subject.collection}/${this.#name}`;
  }

  async tell(): Promise<void> {
    const random = this.#random;
    for (let left = 6 + random.below(14); left > 0 && !this.#trial.isOver; left--) {
      const stored = this.#stored;
      if (!stored) await (random.chance(94) || !this.#subject.isStored ? this.#create() : this.#ofMissing());
      else {
        await random.weighted<() => Promise<void>>([
          [8, () => this.#change(stored, '', [])],
          [5, () => this.#apply('', [])],
          [this.#subject.subresources.length > 0 ? 7 : 0, () => this.#useSubresource(stored)],
          [3, () => this.#read()],
          [this.#subject.isRestless ? 0 : 1, () => this.#delete()],
        ])();
      }
    }
  }

  #pickSeed(): JsonObject {
    const { apiVersion, kind, seeds, schemas, root, isStored } = this.#subject;
    if (seeds.length > 0) return this.#random.pick(seeds);
    const part = (name: string): JsonObject =>
      root?.properties?.[name] ? { [name]: schemas.make(this.#random, root.properties[name], 4) } : {};
    const metadata = isStored || kind === 'Binding' ? { name: NAME } : {};
    return { apiVersion, kind, metadata, ...part('spec'), ...part('status'), ...part('target') };
  }

  async #send(step: Step): Promise<void> {
    const { status, body } = await this.#trial.send(step);
    const isAbout = textAt(body, 'metadata', 'name') === this.#name && textAt(body, 'kind') === this.#subject.kind;
    if (status >= 300 || step.query?.dryRun || !this.#subject.isStored) return;
    if (isAbout && textAt(body, 'apiVersion') === this.#subject.apiVersion) this.#stored = portable(body as JsonObject);
    if (step.method === 'DELETE' && !textAt(body, 'metadata', 'deletionTimestamp')) this.#stored = undefined;
  }

  /** A real write would race with the controller of a restless kind, so those are only rehearsed. */
  #write(method: string, path: string, body: Json, more: Partial<Step> = {}): Promise<void> {
    const isRehearsed = this.#subject.isRestless || (method === 'POST' && textAt(body, 'metadata', 'name') !== this.#name);
    const query = { ...writeQuery(this.#random), ...more.query, ...(isRehearsed && { dryRun: 'All' }) };
    return this.#send({ method, path, body, accept: acceptOf(this.#random, 8), ...more, query });
  }

  #writeWhole(method: string, path: string, body: JsonObject, like: JsonObject): Promise<void> {
    const isCustom = this.#subject.definition && like.kind === this.#subject.kind;
    const type = this.#random.weighted([
      [7, undefined],
      [1, YAML_TYPE],
      [isCustom ? 0 : 2, PROTOBUF_TYPE],
    ]);
    return this.#write(method, path, body, { type, schema: { apiVersion: String(like.apiVersion), kind: String(like.kind) } });
  }

  #create(): Promise<void> {
    const { collection, isStored, seeds } = this.#subject;
    const random = this.#random;
    const seed = seeds.length > 0 ? this.#seed : this.#pickSeed();
    if (isStored && random.chance(30)) return this.#send({ method: 'POST', path: collection, body: seed });
    if (isStored && random.chance(25)) return this.#apply('', []);
    return this.#writeWhole('POST', collection, spoil(random, this.#subject, seed), seed);
  }

  #ofMissing(): Promise<void> {
    const subresource = this.#random.pick(['', ...this.#subject.subresources]);
    if (subresource === '' || subresource in PARTS) return this.#change(this.#seed, subresource, []);
    return this.#send({ method: 'GET', path: `${this.#path}/${subresource}` });
  }

  /** Sends the difference between two objects as an update, or as a patch of any type but apply. */
  #propose(path: string, shape: Shape, before: JsonObject, after: JsonObject): Promise<void> {
    const random = this.#random;
    const patch = (type: string, body: Json): Promise<void> => this.#write('PATCH', path, body, { type });
    return random.weighted<() => Promise<void>>([
      [8, () => this.#writeWhole('PUT', path, after, before)],
      [4, () => patch(PATCH_TYPES.merge, mergePatch(before, after))],
      [4, () => patch(PATCH_TYPES.json, jsonPatch(random, before, after))],
      [this.#subject.definition ? 1 : 5, () => patch(PATCH_TYPES.strategic, strategicPatch(random, shape, before, after))],
    ])();
  }

  #change(stored: JsonObject, subresource: string, within: Path): Promise<void> {
    const random = this.#random;
    // Borrowing a whole part from a sample gives valid changes that no small edit would reach.
    const part = within.length > 0 ? within : ['spec'];
    const borrowed = valueAt(random.chance(50) ? this.#seed : this.#pickSeed(), part);
    const fresh = subresource === 'ephemeralcontainers' ? { name: 'debug', image: 'a' } : borrowed;
    const isBorrowed = fresh !== undefined && random.chance(within.length > 0 ? 60 : 12);
    const base = isBorrowed ? edited(stored, part, fresh) : stored;
    const after = isBorrowed && random.chance(30) ? base : spoil(random, this.#subject, base, random.chance(85) ? within : []);
    return this.#propose(subresource ? `${this.#path}/${subresource}` : this.#path, this.#subject, stored, after);
  }

  #apply(subresource: string, within: Path): Promise<void> {
    const random = this.#random;
    const { apiVersion, kind, otherVersions, definition } = this.#subject;
    const manager = random.pick(['one', 'one', 'two', 'two', 'kubectl']);
    let object = (random.chance(50) && this.#applied.get(manager + subresource)) || this.#seed;
    if (this.#stored && random.chance(40)) {
      // States only a few fields, as a controller does that shares the object with others.
      const paths = pathsIn(object).filter((path) => path.length > 1 && path.length < 5 && path[0] !== 'metadata');
      for (const path of random.some(paths, 30).reverse()) object = edited(object, path, undefined);
    }
    if (random.chance(75)) object = spoil(random, this.#subject, object, within);
    this.#applied.set(manager + subresource, object);
    const version = definition && otherVersions.length > 0 ? random.pick(otherVersions) : apiVersion;
    const path = `${this.#path.replace(apiVersion, version)}${subresource && `/${subresource}`}`;
    const query = { fieldManager: manager, ...(random.chance(45) && { force: 'true' }) };
    return this.#write('PATCH', path, { kind, ...object, apiVersion: version }, { type: PATCH_TYPES.apply, query });
  }

  #useSubresource(stored: JsonObject): Promise<void> {
    const random = this.#random;
    const { subresources, schemas } = this.#subject;
    // A proxy would dial whatever address the object holds, so it is asked only of a missing object.
    const name = random.pick(
      subresources.flatMap((each) => (each === 'proxy' ? 'status' : each in PARTS ? [each, each, each] : each)),
    );
    const path = `${this.#path}/${name}`;
    const within = PARTS[name];
    if (STREAMS.includes(name)) return this.#send({ method: 'GET', path, query: streamQuery(random) });
    if (random.chance(8)) return this.#send({ method: 'GET', path, accept: acceptOf(random, 50) });
    if (within) return random.chance(20) ? this.#apply(name, within) : this.#change(stored, name, within);

    const scale = { apiVersion: 'autoscaling/v1', kind: 'Scale', spec: { replicas: random.below(4) } };
    const valid: JsonObject = { ...(POSTED[name] ?? scale), metadata: { name: this.#name } };
    const shape = { schemas, root: schemas.ofKind(String(valid.apiVersion), String(valid.kind)) };
    const body = random.chance(60) ? spoil(random, shape, valid) : valid;
    if (name !== 'scale') return this.#writeWhole('POST', path, body, valid);
    if (random.chance(75)) return this.#propose(path, shape, { ...valid, spec: {} }, body);
    const query = { fieldManager: random.pick(['one', 'two']), force: String(random.chance(50)) };
    return this.#write('PATCH', path, body, { type: PATCH_TYPES.apply, query });
  }

  /** Where others' objects may be, as outside a namespace or among the server's events, a request is kept to the case's own. */
  #selection(): Record<string, string> {
    const terms = [
      ...(this.#subject.isNamespaced && this.#subject.kind !== 'Event' ? [] : [`metadata.name=${this.#name}`]),
      ...this.#random.some(FIELD_SELECTORS, 3),
    ];
    return { ...listQuery(this.#random), ...(terms.length > 0 && { fieldSelector: terms.join() }) };
  }

  #read(): Promise<void> {
    const random = this.#random;
    const { apiVersion, otherVersions, collection } = this.#subject;
    const inAnyVersion = (path: string): string => path.replace(apiVersion, random.pick([apiVersion, ...otherVersions]));
    if (random.chance(55)) return this.#send({ method: 'GET', path: inAnyVersion(this.#path), accept: acceptOf(random, 70) });
    const list = { method: 'GET', path: inAnyVersion(collection), query: this.#selection() };
    if (random.chance(94)) return this.#send({ ...list, accept: acceptOf(random, 60, true) });
    return this.#send({ ...list, query: { ...list.query, watch: 'true', timeoutSeconds: '1' } });
  }

  #delete(): Promise<void> {
    const random = this.#random;
    const options = deleteOptions(random);
    if (random.chance(20))
      return this.#send({ method: 'DELETE', path: this.#subject.collection, query: this.#selection(), body: options });
    if (random.chance(70)) return this.#send({ method: 'DELETE', path: this.#path, body: options, accept: acceptOf(random, 10) });
    const { preconditions: _, ...flat } = options;
    const query = Object.fromEntries(Object.entries(flat).map(([name, value]) => [name, String(value)]));
    return this.#send({ method: 'DELETE', path: this.#path, query });
  }
}
