// Makes a case as small as it can be while it still shows the same difference.
import type { Difference } from './compare.ts';
import { type Case, PROTOBUF_TYPE, type Step, YAML_TYPE } from './step.ts';
import { edited, pathsIn, valueAt } from './tree.ts';
import { type Bench, replay } from './trial.ts';

export interface Finding extends Case {
  readonly difference: Difference;
}

const MAX_REPLAYS = 150;
const MAX_MS = 20_000;
/** Without these a request could reach objects that are not the case's own, or never end. */
const BOUNDS = ['fieldSelector', 'dryRun', 'timeoutSeconds'];

function* plainerSteps(step: Step): Generator<Step> {
  if (step.accept) yield { ...step, accept: undefined };
  if (step.type === YAML_TYPE || step.type === PROTOBUF_TYPE) yield { ...step, type: undefined };
  for (const name of Object.keys(step.query ?? {}).filter((key) => !BOUNDS.includes(key)))
    yield { ...step, query: edited({ ...step.query }, [name], undefined) };
}

export async function shrink(bench: Bench, found: Finding): Promise<Finding> {
  let best = found;
  let replays = 0;
  const deadline = Date.now() + MAX_MS;
  async function attempt(steps: readonly Step[]): Promise<boolean> {
    if (replays++ >= MAX_REPLAYS || Date.now() > deadline) return false;
    const { difference, steps: sent } = await replay(bench, { ...best, steps });
    if (difference?.signature !== found.difference.signature) return false;
    best = { ...best, steps: sent, difference };
    return true;
  }

  for (let index = best.steps.length - 2; index >= 0; index--) await attempt(best.steps.toSpliced(index, 1));
  for (let index = 0; index < best.steps.length; index++) {
    for (let isPlainer = true; isPlainer; ) {
      isPlainer = false;
      for (const step of plainerSteps(best.steps[index] as Step)) isPlainer ||= await attempt(best.steps.with(index, step));
      isPlainer &&= index < best.steps.length;
    }
  }

  // An update must often keep what the create had, so a path goes from every body at once, or else from one.
  const paths = new Map(best.steps.flatMap(({ body }) => pathsIn(body)).map((path) => [JSON.stringify(path), path]));
  const outermostFirst = [...paths.values()].reverse().sort((left, right) => left.length - right.length);
  for (const path of outermostFirst.filter((each) => !/^(kind|apiVersion|metadata(,name)?)$/.test(String(each)))) {
    const holders = best.steps.filter(({ body }) => valueAt(body, path) !== undefined);
    const without = (chosen: readonly Step[]): Step[] =>
      best.steps.map((step) => (chosen.includes(step) ? { ...step, body: edited(step.body, path, undefined) } : step));
    if (holders.length > 0 && !(await attempt(without(holders))) && holders.length > 1) await attempt(without(holders.slice(-1)));
  }
  return best;
}
