// Runs the enabled admission plugins in their fixed order.

import { ConfigurationError } from '../../base/errors.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { AdmissionChain, AdmissionPlugin, AdmissionRequest } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';
import type { Resource } from '../../rest/resource.ts';
import { timedPlugin } from '../observe/metrics/admission.ts';
import { type BuiltInPlugin, PLUGIN_ORDER } from './plugin-order.ts';
import { warnOfUnusedSettings } from './settings.ts';
import { type Phase, runNoted, type Stage } from './stage.ts';

class Chain implements AdmissionChain {
  readonly #stages: Stage[] = [];
  #stagesByResource = new WeakMap<Resource, Record<Phase, Stage[]>>();

  /** Adds a plugin after the others. One of the library's goes ahead of ResourceQuota, which must charge only for what is admitted. */
  append(name: string, plugin: AdmissionPlugin, isBuiltIn = false): void {
    const quota = isBuiltIn ? -1 : this.#stages.findIndex((stage) => stage.name === 'ResourceQuota');
    this.#stages.splice(quota < 0 ? this.#stages.length : quota, 0, { name, plugin, isBuiltIn });
    this.#stagesByResource = new WeakMap();
  }

  namesIn(phase: Phase): string[] {
    return this.#stages.filter(({ plugin }) => plugin[phase]).map(({ name }) => name);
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
    const stages = this.#stagesFor(request.resource)[phase];
    for (let index = first; index < stages.length; index++) {
      const stage = stages[index] as Stage;
      const outcome = request.caller.trail ? runNoted(stage, phase, request) : stage.plugin[phase]?.(request);
      if (outcome instanceof Promise) return outcome.then(() => this.#run(phase, request, index + 1));
    }
    return undefined;
  }

  #stagesFor(resource: Resource): Record<Phase, Stage[]> {
    let byPhase = this.#stagesByResource.get(resource);
    if (!byPhase) {
      const stages = this.#stages.filter(({ plugin }) => plugin.resources?.includes(resource.id) ?? true);
      byPhase = {
        mutate: stages.filter(({ plugin }) => plugin.mutate),
        validate: stages.filter(({ plugin }) => plugin.validate),
      };
      this.#stagesByResource.set(resource, byPhase);
    }
    return byPhase;
  }
}

export const admissionChain = (): Chain => new Chain();

function enabledPlugins({ flags, features }: Core): BuiltInPlugin[] {
  const enabled = flags['enable-admission-plugins'];
  const disabled = flags['disable-admission-plugins'];
  const known = PLUGIN_ORDER.filter((plugin) => features.allows(plugin));
  for (const name of [...enabled, ...disabled]) {
    const flag = enabled.includes(name) ? '--enable-admission-plugins' : '--disable-admission-plugins';
    if (enabled.includes(name) && disabled.includes(name)) throw new ConfigurationError(`${flag}: ${name} is also disabled`);
    if (!known.some((plugin) => plugin.name === name)) {
      throw new ConfigurationError(`${flag}: unknown admission plugin: ${JSON.stringify(name)}`);
    }
  }
  return known.filter(({ name, isOptIn }) => (isOptIn ? enabled.includes(name) : !disabled.includes(name)));
}

export async function startAdmission(core: Core): Promise<void> {
  const chain = core.use(admissionChain);
  for (const { name, make } of enabledPlugins(core)) {
    chain.append(name, timedPlugin(core, name, await core.use(make)), true);
  }
  await warnOfUnusedSettings(core, [...chain.namesIn('mutate'), ...chain.namesIn('validate')]);
  for (const [phase, sort] of [
    ['mutate', 'mutating'],
    ['validate', 'validating'],
  ] as const) {
    const names = chain.namesIn(phase);
    core.log.info(`Loaded ${names.length} ${sort} admission controller(s) successfully in the following order: ${names.join()}.`);
  }
}
