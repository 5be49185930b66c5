// How long admission takes, as a whole and in each plugin.

import { type Histogram, metrics } from '../../../base/metrics.ts';
import type { MaybePromise } from '../../../model/object.ts';
import type { AdmissionChain, AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';

const SECONDS = [0.005, 0.025, 0.1, 0.5, 1, 2.5];
const LABELS = ['operation', 'rejected', 'type'];

type Phase = (request: AdmissionRequest) => MaybePromise<void>;

function timed(run: Phase, seriesOf: (operation: string, rejected: string) => Histogram): Phase {
  const admitted: Record<string, Histogram> = {};
  function admit({ operation }: AdmissionRequest, began: number): void {
    admitted[operation] ??= seriesOf(operation, 'false');
    admitted[operation].observe((performance.now() - began) / 1000);
  }
  function reject({ operation }: AdmissionRequest, began: number, error: unknown): never {
    seriesOf(operation, 'true').observe((performance.now() - began) / 1000);
    throw error;
  }
  return (request) => {
    const began = performance.now();
    try {
      const outcome = run(request);
      if (!(outcome instanceof Promise)) return admit(request, began);
      return outcome.then(
        () => admit(request, began),
        (error) => reject(request, began, error),
      );
    } catch (error) {
      reject(request, began, error);
    }
  };
}

export function timedChain(core: Core, chain: AdmissionChain): AdmissionChain {
  const family = core
    .use(metrics)
    .histogram('apiserver_admission_step_admission_duration_seconds', 'Time in a phase of admission.', LABELS, SECONDS);
  return {
    mutate: timed(chain.mutate.bind(chain), (...labels) => family.with(...labels, 'admit')),
    validate: timed(chain.validate.bind(chain), (...labels) => family.with(...labels, 'validate')),
  };
}

export function timedPlugin(core: Core, name: string, plugin: AdmissionPlugin): AdmissionPlugin {
  const { resources, mutate, validate } = plugin;
  const family = core
    .use(metrics)
    .histogram('apiserver_admission_controller_admission_duration_seconds', 'Time in a plugin.', ['name', ...LABELS], SECONDS);
  return {
    resources,
    mutate: mutate && timed(mutate.bind(plugin), (...labels) => family.with(name, ...labels, 'admit')),
    validate: validate && timed(validate.bind(plugin), (...labels) => family.with(name, ...labels, 'validate')),
  };
}
