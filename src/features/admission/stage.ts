// One plugin's turn in the chain.
import { messageOf } from '../../base/errors.ts';
import { clone, isEqual } from '../../base/json.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../rest/admission.ts';
import { noteStep } from './steps.ts';

export type Phase = 'mutate' | 'validate';

export interface Stage {
  readonly name: string;
  readonly plugin: AdmissionPlugin;
  /** A built-in plugin notes its own changes. Any other works on a copy, which is compared afterwards. */
  readonly isBuiltIn: boolean;
}

/** Runs one plugin, and notes it on the request's trail if it changed something, refused, or took time. */
export function runNoted({ name, plugin, isBuiltIn }: Stage, phase: Phase, request: AdmissionRequest): MaybePromise<void> {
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
