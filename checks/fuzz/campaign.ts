// Runs cases side by side until enough requests have been compared, and reports each new difference once.
import type { JsonObject } from '../../src/base/json.ts';
import { knownAs } from './known.ts';
import { Random } from './random.ts';
import type { Server } from './server.ts';
import { type Finding, shrink } from './shrink.ts';
import { type Case, NAMESPACE } from './step.ts';
import { Story } from './story.ts';
import type { Subject } from './subjects.ts';
import { textAt } from './tree.ts';
import { type Bench, replay, Trial } from './trial.ts';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const BENCHES = 10;
/** These kinds draw on one pool of addresses. */
const SHARING_ADDRESSES = ['Service', 'ServiceCIDR', 'IPAddress'];

export class Campaign {
  requests = 0;
  /** Differences that did not come again, as when the real server's answer depends on the order of a Go map. */
  unsteady = 0;
  readonly known = new Map<string, number>();
  readonly found = new Map<string, number>();
  readonly #servers: readonly Server[];
  readonly #benches: Bench[];
  readonly #report: (finding: Finding) => void;
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(reference: Server, product: Server, report: (finding: Finding) => void) {
    this.#servers = [reference, product];
    this.#benches = Array.from({ length: BENCHES }, (_, index) => ({ reference, product, namespace: `bench-${index}` }));
    this.#report = report;
  }

  async prepare(): Promise<void> {
    for (const { namespace } of this.#benches)
      for (const server of this.#servers)
        await server.send({ method: 'POST', path: '/api/v1/namespaces', body: { metadata: { name: namespace } } });
  }

  /** Resolves to whether both servers serve it. That they agree on a refusal is for the cases about definitions. */
  async install({ definition, collection }: Pick<Case, 'definition' | 'collection'>): Promise<boolean> {
    const served = this.#servers.map(async (server) => {
      const { status } = await server.send({ method: 'POST', path: DEFINITIONS, body: definition });
      const path = collection.replace(NAMESPACE, 'default');
      return (status === 201 || status === 409) && (await server.await(path, (reply) => reply.status === 200)) !== undefined;
    });
    return (await Promise.all(served)).every(Boolean);
  }

  async uninstall(definition: JsonObject): Promise<void> {
    const path = `${DEFINITIONS}/${textAt(definition, 'metadata', 'name')}`;
    await Promise.all(this.#servers.map((server) => server.remove(path)));
  }

  /** Each case has a seed of its own, so it is the same whichever bench takes it. */
  async run(seeds: readonly string[], choose: (random: Random) => Subject): Promise<void> {
    const queue = seeds.values();
    await Promise.all(
      this.#benches.map(async (bench) => {
        for (const seed of queue) {
          const random = new Random(seed);
          const subject = choose(random);
          await this.#inTurn(subject, async () => {
            const trial = new Trial(bench, subject);
            await new Story(random, subject, trial).tell();
            await trial.clear();
            await this.#judge(bench, subject, trial);
          });
        }
      }),
    );
  }

  async rerun(recorded: Case): Promise<void> {
    const bench = this.#benches[0] as Bench;
    if (recorded.definition) await this.install(recorded);
    await this.#judge(bench, recorded, await replay(bench, recorded));
  }

  /** A bench has its own namespace, so only cases that reach beyond it have to wait for one another. */
  #inTurn({ kind, collection, isNamespaced }: Subject, work: () => Promise<void>): Promise<void> {
    const key = SHARING_ADDRESSES.includes(kind) ? 'addresses' : isNamespaced ? undefined : collection;
    if (key === undefined) return work();
    const done = (this.#queues.get(key) ?? Promise.resolve()).then(work);
    this.#queues.set(key, done);
    return done;
  }

  async #judge(
    bench: Bench,
    { kind, collection, definition, isRestless }: Omit<Case, 'steps'>,
    { steps, difference }: Trial,
  ): Promise<void> {
    this.requests += steps.length;
    if (!difference) return;
    const count = (counts: Map<string, number>, name: string): void => void counts.set(name, (counts.get(name) ?? 0) + 1);
    const name = knownAs(difference);
    if (name) return count(this.known, name);
    const finding = { kind, collection, definition, isRestless, steps, difference };
    for (let left = 3; left > 0 && !this.found.has(difference.signature); left--) {
      if ((await replay(bench, finding)).difference?.signature !== difference.signature) return void this.unsteady++;
    }
    count(this.found, difference.signature);
    if (this.found.get(difference.signature) === 1) this.#report(await shrink(bench, finding));
  }
}
