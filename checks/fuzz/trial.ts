// Runs the steps of one case on both servers at once, and clears away what they made.

import type { Json } from '../../src/base/json.ts';
import { compare, type Difference } from './compare.ts';
import { leavesThemApart } from './known.ts';
import type { Reply, Server } from './server.ts';
import { type Case, CLUSTER_IP, NAME, NAMESPACE, type Step, UID, VERSION } from './step.ts';
import { textAt, valueAt, withTexts } from './tree.ts';

/** Where cases run, one after another. */
export interface Bench {
  readonly reference: Server;
  readonly product: Server;
  readonly namespace: string;
}

type Setting = Omit<Case, 'steps'>;

const hasSettled = ({ body }: Reply): boolean =>
  textAt(body, 'kind') === 'CustomResourceDefinition'
    ? JSON.stringify(valueAt(body, ['status'])).includes('InitialNamesAccepted')
    : valueAt(body, ['status', 'conditions', 0]) !== undefined;

/** One server's half of a trial. */
export class Side {
  /** Set when a controller has not got to a new object, as when the real one holds back its writes. */
  isUnsettled = false;
  readonly #server: Server;
  readonly #setting: Setting;
  readonly #values: Record<string, string | undefined>;
  readonly #created = new Set<string>();

  constructor(server: Server, setting: Setting, namespace: string) {
    this.#server = server;
    this.#setting = setting;
    this.#values = { [NAMESPACE]: namespace, [UID]: 'no-uid', [VERSION]: '1', [CLUSTER_IP]: '' };
  }

  async send(step: Step): Promise<Reply> {
    const filled = withTexts(step as unknown as Json, this.#values) as unknown as Step;
    const reply = await this.#server.send(filled);
    if (reply.status === 0 || reply.status >= 300 || step.query?.dryRun !== undefined) return reply;
    const object = valueAt(reply.body, ['rows', 0, 'object']) ?? reply.body;
    this.#note(object);
    const isOfObject = step.path === this.#setting.collection || step.method !== 'POST';
    if (reply.status !== 201 || !isOfObject || !textAt(object, 'metadata', 'uid')) return reply;
    const path = withTexts(
      `${this.#setting.collection}/${encodeURIComponent(textAt(object, 'metadata', 'name') ?? NAME)}`,
      this.#values,
    );
    this.#created.add(path);
    if (!this.#setting.isRestless) return reply;
    const settled = await this.#server.await(path, hasSettled, 3000);
    this.isUnsettled = !settled;
    this.#note(settled?.body);
    return reply;
  }

  async clear(): Promise<void> {
    for (const path of this.#created) {
      await this.#server.remove(path);
      if (this.#setting.isRestless) await this.#server.await(path, ({ status }) => status === 404);
    }
  }

  #note(object: Json | undefined): void {
    if (!textAt(object, 'metadata', 'uid')) return;
    this.#values[UID] = textAt(object, 'metadata', 'uid');
    this.#values[VERSION] = textAt(object, 'metadata', 'resourceVersion');
    this.#values[CLUSTER_IP] = textAt(object, 'spec', 'clusterIP') ?? this.#values[CLUSTER_IP];
  }
}

export class Trial {
  readonly steps: Step[] = [];
  difference: Difference | undefined;
  /** Set once the two servers may hold different objects, when later steps would tell nothing. */
  isOver = false;
  readonly #setting: Setting;
  readonly #reference: Side;
  readonly #product: Side;

  constructor({ reference, product, namespace }: Bench, setting: Setting) {
    this.#setting = setting;
    this.#reference = new Side(reference, setting, namespace);
    this.#product = new Side(product, setting, namespace);
  }

  /** Resolves to the real server's reply. */
  async send(step: Step): Promise<Reply> {
    this.steps.push(step);
    const [expected, actual] = await Promise.all([this.#reference.send(step), this.#product.send(step)]);
    // The real server drops a request that makes it panic. Any answer is better than that.
    const hasPanicked = expected.status === 0 && actual.status !== 0;
    if (!hasPanicked)
      this.difference = compare(step, expected, actual, JSON.stringify(this.steps), this.#setting.isRestless ?? false);
    this.isOver = hasPanicked || this.#reference.isUnsettled || leavesThemApart(step, expected) || this.difference !== undefined;
    return expected;
  }

  async clear(): Promise<void> {
    await Promise.all([this.#reference.clear(), this.#product.clear()]);
  }
}

/** Runs a recorded case up to its first difference. */
export async function replay(bench: Bench, recorded: Case): Promise<Trial> {
  const trial = new Trial(bench, recorded);
  for (const step of recorded.steps) if (!trial.isOver) await trial.send(step);
  await trial.clear();
  return trial;
}
