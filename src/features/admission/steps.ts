// How plugins, webhooks and policies tell `pinnace why` what they did to a request.

import type { Step } from '../../base/trail.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import { type Change, diff } from '../../model/patch/diff.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';

/** A delete-collection passes through admission once for each object. */
const MAX_STEPS = 100;
const MAX_MESSAGE_CHARACTERS = 4096;
const MAX_CHANGES = 1000;
const MAX_DIFF_CHARACTERS = 64 * 1024;

/** The way for a built-in plugin to change the object. `part` is at the JSON pointer `at`; its members are replaced, never edited. */
export function assign<T extends object>(request: AdmissionRequest, at: string, part: T, after: Partial<T>): void {
  const before: Partial<T> = {};
  const noted = { ...after };
  for (const key in after) {
    const [was, now] = [part[key], after[key] as T[typeof key]];
    part[key] = now;
    // Recording the items that a list keeps would cost more than the change, and they explain nothing.
    const isExtended = Array.isArray(was) && Array.isArray(now) && was.every((item, position) => item === now[position]);
    before[key] = isExtended ? (was.map(() => 0) as typeof was) : was;
    if (isExtended) noted[key] = now.map((item, position) => (position < was.length ? 0 : item)) as typeof now;
  }
  request.edits ??= [];
  request.edits.push({ at, before, after: noted });
}

const shortened = (step: Step): Step =>
  step.message && step.message.length > MAX_MESSAGE_CHARACTERS
    ? { ...step, message: `${step.message.slice(0, MAX_MESSAGE_CHARACTERS)}…` }
    : step;

const withoutValues = (changes: Change[]): string => stringifyJson(changes.map(({ op, path }) => ({ op, path })));

/** `before` is the object as the step found it, if it may have put another in its place. */
export function noteStep(request: AdmissionRequest, step: Step, before = request.object): void {
  const { trail } = request.caller;
  if (!trail) return;
  trail.steps ??= [];
  if (trail.steps.length === MAX_STEPS) trail.steps.shift();
  const noted = trail.isConfidential ? { ...step, message: undefined, edits: undefined } : shortened(step);
  const found = before === request.object ? undefined : diff(before, request.object).slice(0, MAX_CHANGES);
  if (!found?.length) return void trail.steps.push(noted);
  const whole = trail.isConfidential || found.length === MAX_CHANGES ? undefined : stringifyJson(found);
  const changes = whole && whole.length <= MAX_DIFF_CHARACTERS ? whole : withoutValues(found);
  trail.steps.push({ ...noted, outcome: 'changed', changes });
}
