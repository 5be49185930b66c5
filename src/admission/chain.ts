// Runs the enabled admission plugins in their fixed order.

import { ConfigurationError, messageOf } from '../api/errors.ts';
import { clone, isEqual } from '../api/json.ts';
import type { ApiObject, MaybePromise } from '../api/object.ts';
import { emulatedMinor } from '../config/features.ts';
import type { Flags } from '../config/flags.ts';
import { timedPlugin } from '../observe/metrics/admission.ts';
import type { Resource } from '../rest/resource.ts';
import type { Core } from '../server/core.ts';
import type { AdmissionChain, AdmissionPlugin, AdmissionRequest } from './plugin.ts';
import { type BuiltInPlugin, PLUGIN_ORDER, UNSUPPORTED_PLUGINS } from './plugin-order.ts';
import { noteStep } from './steps.ts';

type Phase = 'mutate' | 'validate';

interface Step {
  readonly name: string;
  readonly plugin: AdmissionPlugin;
  /** A built-in plugin notes its own changes. Any other works on a copy, which is compared afterwards. */
  readonly isBuiltIn: boolean;
}

/** Runs one plugin, and notes it on the request's trail if it changed something, refused, or took time. */
function runNoted({ name, plugin, isBuiltIn }: Step, phase: Phase, request: AdmissionRequest): MaybePromise<void> {
  const before = isBuiltIn || phase === 'validate' ? undefined : request.object;
  if (before) request.object = clone(before);
  const latest = request.caller.trail?.steps?.at(-1);
  let outcome: MaybePromise<void>;
  try {
    outcome = plugin[phase]?.(request);
  } catch (error) {
    noteStep(request, { by: 'plugin', name, outcome: 'refused', message: messageOf(error) });
    throw error;
  }
  if (outcome instanceof Promise) return noteWhenDone(name, request, outcome, latest, before);
  if (request.edits || (before && !isEqual(before, request.object))) notePass(name, request, before);
}

function notePass(name: string, request: AdmissionRequest, before: ApiObject | undefined, ms?: number): void {
  const { edits } = request;
  request.edits = undefined;
  noteStep(request, { by: 'plugin', name, outcome: edits ? 'changed' : 'passed', edits, ms }, before);
}

/** The plugins that call webhooks and policies are left out, as each of those notes itself. */
async function noteWhenDone(
  name: string,
  request: AdmissionRequest,
  running: Promise<void>,
  latest: unknown,
  before: ApiObject | undefined,
): Promise<void> {
  const began = performance.now();
  try {
    await running;
  } catch (error) {
    const steps = request.caller.trail?.steps ?? [];
    if (steps.at(-1) === latest || !steps.some(({ outcome }) => outcome === 'refused'))
      noteStep(request, { by: 'plugin', name, outcome: 'refused', message: messageOf(error), ms: performance.now() - began });
    throw error;
  }
  const isNews = request.reinvocation !== 'running' || request.edits || before;
  if (isNews && request.caller.trail?.steps?.at(-1) === latest) notePass(name, request, before, performance.now() - began);
}

class Chain implements AdmissionChain {
  readonly #steps: Step[] = [];
  #stepsByResource = new WeakMap<Resource, Record<Phase, Step[]>>();

  /** Adds a plugin after the others, but ahead of ResourceQuota, which must charge only for what is admitted. */
  append(name: string, plugin: AdmissionPlugin, isBuiltIn = false): void {
    const quota = this.#steps.findIndex((step) => step.name === 'ResourceQuota');
    this.#steps.splice(quota < 0 ? this.#steps.length : quota, 0, { name, plugin, isBuiltIn });
    this.#stepsByResource = new WeakMap();
  }

  namesIn(phase: Phase): string[] {
    return this.#steps.filter(({ plugin }) => plugin[phase]).map(({ name }) => name);
  }

  mutate(request: AdmissionRequest): MaybePromise<void> {
    // An update that met a conflict comes through again.
    request.reinvocation = undefined;
    const pending = this.#run('mutate', request, 0);
    return pending ? pending.then(() => this.#reinvoke(request)) : this.#reinvoke(request);
  }

  validate(request: AdmissionRequest): MaybePromise<void> {
    return this.#run('validate', request, 0);
  }

  #reinvoke(request: AdmissionRequest): Promise<void> | undefined {
    if (request.reinvocation !== 'wanted') return undefined;
    request.reinvocation = 'running';
    return this.#run('mutate', request, 0);
  }

  #run(phase: Phase, request: AdmissionRequest, first: number): Promise<void> | undefined {
    const steps = this.#stepsFor(request.resource)[phase];
    for (let index = first; index < steps.length; index++) {
      const step = steps[index] as Step;
      const outcome = request.caller.trail ? runNoted(step, phase, request) : step.plugin[phase]?.(request);
      if (outcome instanceof Promise) return outcome.then(() => this.#run(phase, request, index + 1));
    }
    return undefined;
  }

  #stepsFor(resource: Resource): Record<Phase, Step[]> {
    let byPhase = this.#stepsByResource.get(resource);
    if (!byPhase) {
      const steps = this.#steps.filter(({ plugin }) => plugin.resources?.includes(resource.id) ?? true);
      byPhase = { mutate: steps.filter(({ plugin }) => plugin.mutate), validate: steps.filter(({ plugin }) => plugin.validate) };
      this.#stepsByResource.set(resource, byPhase);
    }
    return byPhase;
  }
}

export const admissionChain = (): Chain => new Chain();

function enabledPlugins(flags: Flags): BuiltInPlugin[] {
  const enabled = flags['enable-admission-plugins'];
  const disabled = flags['disable-admission-plugins'];
  const known = PLUGIN_ORDER.filter(({ since = 0 }) => since <= emulatedMinor(flags));
  for (const name of [...enabled, ...disabled]) {
    const flag = enabled.includes(name) ? '--enable-admission-plugins' : '--disable-admission-plugins';
    if (enabled.includes(name) && disabled.includes(name)) throw new ConfigurationError(`${flag}: ${name} is also disabled`);
    if (UNSUPPORTED_PLUGINS.includes(name)) {
      if (enabled.includes(name)) throw new ConfigurationError(`${flag}: the plugin ${name} is not supported`);
    } else if (!known.some((plugin) => plugin.name === name)) {
      throw new ConfigurationError(`${flag}: unknown admission plugin: ${JSON.stringify(name)}`);
    }
  }
  return known.filter(({ name, isOptIn }) => (isOptIn ? enabled.includes(name) : !disabled.includes(name)));
}

export async function startAdmission(core: Core): Promise<void> {
  const chain = core.use(admissionChain);
  for (const { name, make } of enabledPlugins(core.flags)) {
    if (make) chain.append(name, timedPlugin(core, name, await core.use(make)), true);
    else core.log.warn('An admission plugin is not available, and does not run', { plugin: name });
  }
  if (core.flags['admission-control-config-file'])
    (await import('./settings.ts')).warnOfUnusedSettings(core, [...chain.namesIn('mutate'), ...chain.namesIn('validate')]);
  for (const [phase, sort] of [
    ['mutate', 'mutating'],
    ['validate', 'validating'],
  ] as const) {
    const names = chain.namesIn(phase);
    core.log.info(`Loaded ${names.length} ${sort} admission controller(s) successfully in the following order: ${names.join()}.`);
  }
}
