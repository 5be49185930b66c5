// Runs the enabled admission plugins in their fixed order.
import { ConfigurationError } from '../api/errors.ts';
import type { MaybePromise } from '../api/object.ts';
import { emulatedMinor } from '../config/features.ts';
import type { Flags } from '../config/flags.ts';
import type { Resource } from '../rest/resource.ts';
import type { Core } from '../server/core.ts';
import type { AdmissionChain, AdmissionPlugin, AdmissionRequest } from './plugin.ts';
import { type BuiltInPlugin, PLUGIN_ORDER, UNSUPPORTED_PLUGINS } from './plugin-order.ts';

type Phase = 'mutate' | 'validate';

/** Wraps each call of a plugin, and so can see what it changes or why it refuses. It must call `run` and pass on the outcome. */
export type AdmissionObserver = (
  plugin: string,
  phase: Phase,
  request: AdmissionRequest,
  run: () => MaybePromise<void>,
) => MaybePromise<void>;

interface Step {
  readonly name: string;
  readonly plugin: AdmissionPlugin;
}

class Chain implements AdmissionChain {
  observer: AdmissionObserver | undefined;
  readonly #steps: Step[] = [];
  #stepsByResource = new WeakMap<Resource, Record<Phase, Step[]>>();

  /** Adds a plugin after the others, but ahead of ResourceQuota, which must charge only for what is admitted. */
  append(name: string, plugin: AdmissionPlugin): void {
    const quota = this.#steps.findIndex((step) => step.name === 'ResourceQuota');
    this.#steps.splice(quota < 0 ? this.#steps.length : quota, 0, { name, plugin });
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
      const { name, plugin } = steps[index] as Step;
      const outcome = this.observer
        ? this.observer(name, phase, request, () => plugin[phase]?.(request))
        : plugin[phase]?.(request);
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
    if (make) chain.append(name, await core.use(make));
    else core.log.warn('An admission plugin is not available, and does not run', { plugin: name });
  }
  for (const [phase, sort] of [
    ['mutate', 'mutating'],
    ['validate', 'validating'],
  ] as const) {
    const names = chain.namesIn(phase);
    core.log.info(`Loaded ${names.length} ${sort} admission controller(s) successfully in the following order: ${names.join()}.`);
  }
}
