// Turns a recorded request into the account that is given of it.
import type { Caller } from '../../base/caller.ts';
import type { Step } from '../../base/trail.ts';
import { parseJson } from '../../model/codec/json.ts';
import { type Change, diff } from '../../model/patch/diff.ts';
import type { Core } from '../../rest/core.ts';
import { explainAccess } from './access.ts';
import type { RequestReport, StepReport } from './protocol.ts';
import { isWrite, type Recorded, type Unpacked } from './recent.ts';
import { replay } from './replay.ts';
import { identityOf, targetOf } from './targets.ts';

/** Stands for changes that were not kept. */
const UNKNOWN: Change = { op: 'replace', path: '' };

const rounded = (ms: number): number => Math.round(ms * 10) / 10;

export const nameOf = ({ info, trail }: Recorded): string => info.name || (trail.name ?? '');

function reportStep({ edits, changes, ms, ...step }: Step): StepReport[] {
  const all = changes ? (parseJson(changes) as Change[]) : edits?.flatMap(({ at, before, after }) => diff(before, after, at));
  // A plugin may set what was there already.
  if (step.outcome === 'changed' && all?.length === 0) return ms ? [{ ...step, outcome: 'passed', ms: rounded(ms) }] : [];
  return [{ ...step, ms: ms && rounded(ms), changes: all }];
}

async function stepsOf({ trail, info, steps, sent }: Unpacked, caller: Caller, notes: string[]): Promise<StepReport[]> {
  const admission = steps.flatMap(reportStep);
  if (trail.attempts > 1) notes.push(`Other writes came between, so it took ${trail.attempts} attempts. The last is shown.`);
  if (trail.isConfidential && isWrite(info))
    notes.push('Its body may hold a secret, so no values or messages from it are recorded.');
  else if (trail.isTooLarge) notes.push('It is too large to be kept, so what defaults and the server changed is not known.');
  if (!sent) return admission;
  if (sent.job.isDryRun) notes.push('It was a dry run, so nothing was stored.');
  const admitted = admission.flatMap(
    ({ outcome, changes }): readonly Change[] => changes ?? (outcome === 'changed' ? [UNKNOWN] : []),
  );
  // A body that could not be used then fails again, and the response already says why.
  const replayed = await replay(sent, trail, admitted, caller).catch(() => undefined);
  if (!replayed && trail.stored) notes.push('What defaults and the server changed could not be worked out.');
  const changedBy = (by: 'defaults' | 'server'): StepReport[] =>
    replayed?.[by].length ? [{ by, outcome: 'changed', changes: replayed[by] }] : [];
  return [...changedBy('defaults'), ...admission, ...changedBy('server')];
}

function timesOf({ totalMs, spent: { queue, admission, storage }, trail }: Recorded): RequestReport['timeMs'] {
  const { authenticationMs, authorizationMs } = trail;
  return {
    total: rounded(totalMs),
    authentication: rounded(authenticationMs),
    queue: rounded(queue),
    authorization: rounded(authorizationMs),
    admission: rounded(admission),
    storage: rounded(storage),
    other: rounded(Math.max(0, totalMs - authenticationMs - queue - authorizationMs - admission - storage)),
  };
}

export async function reportRequest(core: Core, record: Unpacked, caller: Caller): Promise<RequestReport> {
  const { info, user, trail, fields } = record;
  const { decision, lacked } = trail;
  const notes: string[] = [];
  return {
    auditID: record.auditId,
    receivedAt: new Date(record.receivedAt).toISOString(),
    user: user.name ? identityOf(user) : undefined,
    impersonator: trail.impersonator && identityOf(trail.impersonator),
    target: targetOf({ ...info, name: nameOf(record) }),
    response: {
      code: record.status,
      reason: record.reason || undefined,
      message: fields?.length ? `at fault: ${fields.join(', ')}` : record.message,
    },
    authenticationError: trail.rejection,
    flow: trail.flow,
    authorization: decision && { allowed: decision.verdict === 'allow', reason: decision.error || decision.reason || undefined },
    steps: await stepsOf(record, caller, notes),
    notes,
    timeMs: timesOf(record),
    access: lacked && (await explainAccess(core, lacked, caller)),
  };
}
