// Plays the creation of all manifests through on one release. Whatever their order, those that others depend on come first.
import type { Flags } from '../../../config/flags.ts';
import { DEFINITIONS } from '../../../features/crd/definition.ts';
import type { CustomResourceDefinition } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { type Finding, type Remark, warning } from '../finding.ts';
import { type Manifest, whereIs } from '../input/manifests.ts';
import { findingOf, memberOf } from '../locate.ts';
import { assumeSystemObjects, keep, PRIORITY_CLASSES } from './assumptions.ts';
import { BINDINGS_OF, omissionsOf } from './omissions.ts';
import { serveDefinition, withSandbox } from './sandbox.ts';
import { ServiceClaims } from './services.ts';
import { Trial } from './trial.ts';
import { WEBHOOK_CONFIGURATIONS } from './webhooks.ts';

export interface Settings {
  /** For the objects that name none. */
  readonly namespace: string;
  readonly skipsUnknownKinds: boolean;
  readonly flags: Partial<Flags>;
}

/** What the built-in plugins read, each after what it needs itself. */
const SURROUNDINGS = [
  'namespaces',
  'resourcequotas',
  'limitranges',
  'serviceaccounts',
  PRIORITY_CLASSES,
  'runtimeclasses.node.k8s.io',
  'storageclasses.storage.k8s.io',
  'ingressclasses.networking.k8s.io',
  'servicecidrs.networking.k8s.io',
];
const JUDGES = [...BINDINGS_OF.keys(), ...WEBHOOK_CONFIGURATIONS, ...BINDINGS_OF.values()];
const APPLIES_TO_OTHERS = /^(CustomResourceDefinition|APIService|\w+AdmissionPolicy(Binding)?)$/;

export const parameterKindOf = ({ object }: Manifest): unknown => memberOf(memberOf(object.spec, 'paramKind'), 'kind');

class Rehearsal {
  readonly #core: Core;
  readonly #settings: Settings;
  readonly #all: readonly Manifest[];
  /** What the cluster has already. It is checked only as far as the others depend on it. */
  readonly #present: ReadonlySet<Manifest>;
  readonly #waiting: Set<Manifest>;
  readonly #kept: Trial[] = [];
  readonly #findings: Finding[] = [];
  readonly #services: ServiceClaims;

  constructor(core: Core, present: readonly Manifest[], manifests: readonly Manifest[], settings: Settings) {
    this.#core = core;
    this.#settings = settings;
    this.#all = [...present, ...manifests];
    this.#present = new Set(present);
    this.#waiting = new Set(this.#all);
    this.#services = new ServiceClaims(core);
  }

  async run(): Promise<Finding[]> {
    await this.#setUp(({ id }) => id === DEFINITIONS);
    for (const wanted of SURROUNDINGS) await this.#setUp(({ id }) => id === wanted);
    const parameters = new Set(this.#all.map(parameterKindOf));
    await this.#setUp(({ id, kind }) => parameters.has(kind.kind) && !JUDGES.includes(id));
    const before = this.#kept.length;
    for (const wanted of JUDGES) await this.#setUp(({ id }) => id === wanted);
    if (this.#kept.length > before)
      for (const trial of this.#kept) if (!this.#present.has(trial.manifest)) await trial.faceLaterPolicies();

    // A policy or CRD that this release does not serve must not go unnoticed.
    for (const manifest of this.#present) if (!APPLIES_TO_OTHERS.test(manifest.id.kind)) this.#waiting.delete(manifest);
    for await (const trial of this.#try(() => true)) this.#conclude(trial);
    for (const trial of this.#kept) this.#conclude(trial);
    if (this.#waiting.size > 0) await this.#explainUnserved();
    return this.#findings;
  }

  async #setUp(isDue: (resource: Resource) => boolean): Promise<void> {
    for await (const trial of this.#try(isDue)) {
      const { valid, resource, isReplaced } = trial;
      this.#kept.push(trial);
      if (!valid || isReplaced) continue;
      if (resource.id === DEFINITIONS) serveDefinition(this.#core, valid as CustomResourceDefinition);
      else await keep(this.#core, resource, valid).catch((cause) => trial.refuse(cause));
    }
  }

  /** Of two manifests of one object the later counts, as with `kubectl apply`. */
  async *#try(isDue: (resource: Resource) => boolean): AsyncGenerator<Trial> {
    const due = this.#core.catalog.resources().filter(isDue);
    const byType = new Map(due.map((resource) => [`${resource.apiVersion} ${resource.kind.kind}`, resource]));
    const batch = [...this.#waiting].flatMap((manifest) => {
      const { apiVersion, kind, namespace: named } = manifest.id;
      const resource = byType.get(`${apiVersion} ${kind}`);
      if (!resource) return [];
      const namespace = resource.kind.isNamespaced ? (named ?? this.#settings.namespace) : '';
      const isNamed = memberOf(manifest.object.metadata, 'name');
      return { manifest, resource, namespace, key: isNamed ? `${resource.id}/${namespace}/${manifest.id.name}` : manifest };
    });
    for (const id of new Set(batch.map(({ resource }) => resource.id))) await assumeSystemObjects(this.#core, id);
    const latest = new Map(batch.map(({ key, manifest }) => [key, manifest]));
    const earlier = new Map<unknown, Manifest>();
    for (const { manifest, resource, namespace, key } of batch) {
      const twin = earlier.get(key);
      if (twin) this.#add(manifest, [warning(`duplicate object: this replaces the one at ${whereIs(twin)}`, 'metadata.name')]);
      if (!this.#present.has(manifest)) earlier.set(key, manifest);
      this.#waiting.delete(manifest);
      const trial = new Trial(this.#core, manifest, resource, namespace, latest.get(key) !== manifest);
      await trial.run();
      yield trial;
    }
  }

  #conclude({ manifest, resource, valid, isReplaced, remarks }: Trial): void {
    if (!this.#present.has(manifest)) this.#add(manifest, remarks);
    else if (!valid && !isReplaced)
      this.#add(
        manifest,
        remarks.filter(({ severity }) => severity === 'error'),
      );
    if (isReplaced) return;
    if (valid) this.#add(manifest, omissionsOf(this.#core, resource.id, valid));
    if (resource.id !== 'services') return;
    const refused = new Set(remarks.map(({ field }) => field));
    this.#add(
      manifest,
      this.#services.claim(manifest).filter(({ field }) => !refused.has(field)),
    );
  }

  async #explainUnserved(): Promise<void> {
    const { remarkOfUnserved } = await import('./unserved.ts');
    const providers = this.#all.filter(({ id }) => id.kind === 'CustomResourceDefinition' || id.kind === 'APIService');
    for (const manifest of this.#waiting)
      this.#add(manifest, [remarkOfUnserved(this.#core, manifest.id, providers, this.#settings.skipsUnknownKinds)]);
  }

  #add(manifest: Manifest, remarks: readonly Remark[]): void {
    for (const remark of remarks) this.#findings.push(findingOf(manifest, remark));
  }
}

export function checkRelease(
  release: number,
  present: readonly Manifest[],
  manifests: readonly Manifest[],
  settings: Settings,
): Promise<Finding[]> {
  return withSandbox(release, settings.flags, (core) => new Rehearsal(core, present, manifests, settings).run());
}
