// Mutating webhooks are called one after another. Those that ask for it are called once more if the object changed after them.
import { clone, isEqual } from '../../../base/json.ts';
import { stringifyJson } from '../../../model/codec/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import type { CredentialsFor } from '../../webhooks/client.ts';
import { reviewOf } from '../review.ts';
import type { Admit } from '../when-configured.ts';
import { type Call, Dispatcher } from './dispatcher.ts';
import { type Hook, storedHooks } from './hooks.ts';
import { applyPatch, readPatch } from './patching.ts';

/** What the first round leaves for the second. */
class Rounds {
  /** The webhooks that would like to see later changes, and those of them that now have one to see. */
  readonly watching: Hook[] = [];
  readonly due = new Set<Hook>();
  lastOutput: ApiObject | undefined;

  constructor(readonly hooks: readonly Hook[]) {}

  objectChanged(): void {
    for (const hook of this.watching.splice(0)) this.due.add(hook);
  }
}

export function mutateByWebhooks(core: Core, id: string, credentials: CredentialsFor | undefined): Admit {
  const hooks = storedHooks(core, id);
  const dispatcher = new Dispatcher(core, 'admit', credentials);
  const roundsOf = new WeakMap<AdmissionRequest, Rounds>();

  /** Gives whether the object changed. */
  async function callOne(call: Call, version: Resource): Promise<boolean> {
    const { caller } = call.request;
    const names = { configuration: call.hook.configuration, webhook: call.hook.webhook.name };
    let mutated = false;
    try {
      await dispatcher.call(call, async (response) => {
        const patch = readPatch(response);
        if (patch.length === 0) return;
        mutated = await applyPatch(call, version, patch);
        // A patch may hold secrets, so it is only for audit events that record the request's body too.
        if (!caller.isBodyAudited) return;
        caller.annotate(
          `patch.webhook.admission.k8s.io/${call.position}`,
          stringifyJson({ ...names, patch, patchType: 'JSONPatch' }),
        );
      });
    } finally {
      caller.annotate(`mutation.webhook.admission.k8s.io/${call.position}`, JSON.stringify({ ...names, mutated }));
    }
    return mutated;
  }

  async function runRound(request: AdmissionRequest, rounds: Rounds, round: 0 | 1): Promise<void> {
    for (const [index, hook] of rounds.hooks.entries()) {
      const version = round === 0 || rounds.due.has(hook) ? hook.match(request) : undefined;
      const review = version && (await reviewOf(request, version));
      if (!version || !review || !(await dispatcher.isWanted(hook, request, review))) continue;
      if (await callOne({ hook, request, review, position: `round_${round}_index_${index}` }, version)) {
        rounds.objectChanged();
        request.reinvocation ??= 'wanted';
      }
      if (hook.webhook.reinvocationPolicy === 'IfNeeded') rounds.watching.push(hook);
    }
    if (round === 0 && rounds.watching.length > 0) rounds.lastOutput = clone(request.object);
  }

  return (request) => {
    if (request.reinvocation === 'running') {
      const rounds = roundsOf.get(request);
      // The built-in plugins have just run again.
      if (rounds?.lastOutput && !isEqual(rounds.lastOutput, request.object)) rounds.objectChanged();
      return rounds && runRound(request, rounds, 1);
    }
    if (!hooks().some((hook) => hook.match(request))) return undefined;
    const rounds = new Rounds(hooks());
    roundsOf.set(request, rounds);
    return runRound(request, rounds, 0);
  };
}
