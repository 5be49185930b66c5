// Writes charges into quotas before the objects are stored. Each write names the revision that it was worked out from,
// so a quota is never exceeded, even by several servers. Requests that arrive meanwhile share the next write.
import { conflict, hasReason } from '../../../../base/errors.ts';
import type { ResourceQuota } from '../../../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../../../rest/admission.ts';
import type { Core } from '../../../../rest/core.ts';
import { charge } from './charge.ts';

const MAX_ATTEMPTS = 8;

interface Waiter {
  readonly request: AdmissionRequest;
  resolve(): void;
  reject(error: unknown): void;
}

export class Ledger {
  readonly #core: Core;
  /** A namespace is here for as long as one of its batches is being written. */
  readonly #waiting = new Map<string, Waiter[]>();

  constructor(core: Core) {
    this.#core = core;
  }

  charge(request: AdmissionRequest): Promise<void> {
    return new Promise((resolve, reject) => {
      const queue = this.#waiting.get(request.namespace);
      if (queue) queue.push({ request, resolve, reject });
      else void this.#drain(request.namespace, [{ request, resolve, reject }]);
    });
  }

  async #drain(namespace: string, queue: Waiter[]): Promise<void> {
    this.#waiting.set(namespace, queue);
    while (queue.length > 0) {
      const batch = new Set(queue.splice(0));
      try {
        await this.#settle(namespace, batch);
        for (const { resolve } of batch) resolve();
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#waiting.delete(namespace);
  }

  /** Takes the requests that are refused out of the batch. After a conflict, only the quotas that were not written are charged again. */
  async #settle(namespace: string, batch: Set<Waiter>): Promise<void> {
    const { objects } = this.#core;
    let unpaid: (string | undefined)[] | undefined;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      await objects.catchUp();
      const quotas = objects
        .view<ResourceQuota>('resourcequotas')
        .list(namespace)
        .filter(({ metadata }) => unpaid?.includes(metadata.name) ?? true);
      const charged = this.#chargeAll(batch, quotas).filter((quota, index) => quota !== quotas[index]);
      const outcomes = await Promise.all(charged.map((quota) => this.#write(quota)));
      unpaid = charged.filter((_, index) => !outcomes[index]).map(({ metadata }) => metadata.name);
      if (unpaid.length === 0) return;
    }
    throw conflict({ group: '', resource: 'resourcequotas' }, unpaid?.[0] ?? '', 'the quota keeps being changed; try again');
  }

  #chargeAll(batch: Set<Waiter>, quotas: ResourceQuota[]): ResourceQuota[] {
    let running = quotas;
    for (const waiter of batch) {
      try {
        waiter.request.caller.throwIfAborted();
        const charged = running.map((quota) => charge(waiter.request, quota, this.#core.clock.now()));
        if (!waiter.request.isDryRun) running = charged;
      } catch (error) {
        batch.delete(waiter);
        waiter.reject(error);
      }
    }
    return running;
  }

  /** False when the quota has changed or gone since it was read. */
  async #write({ metadata: { namespace = '', name = '', resourceVersion }, status }: ResourceQuota): Promise<boolean> {
    let isCurrent = false;
    function change(stored: ResourceQuota): boolean {
      isCurrent = stored.metadata.resourceVersion === resourceVersion;
      stored.status = status;
      return isCurrent;
    }
    try {
      await this.#core.objects.update('resourcequotas', namespace, name, change, { subresource: 'status' });
      return isCurrent;
    } catch (error) {
      if (hasReason(error, 'NotFound') || hasReason(error, 'Conflict')) return false;
      throw error;
    }
  }
}
