// The filter of API Priority and Fairness. A request that finds a free seat passes without a promise or a timer.

import { Bag, type Placed } from '../../base/runtime/bag.ts';
import { endWait } from '../../base/time-spent.ts';
import type { Exchange } from '../../http/exchange.ts';
import { queueLimitOf } from '../../http/timeout.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { Core } from '../../rest/core.ts';
import { Configuration, type FlowClass } from './configuration.ts';
import type { Claim, Refusal } from './level.ts';
import { answerOverloaded } from './refusal.ts';
import { seatsFor } from './width.ts';

/** A request that waits or executes. */
export interface Ticket extends Claim, Placed {
  readonly exchange: Exchange;
  readonly flowClass: FlowClass;
  seatedAt: number | undefined;
}

/** What tells the request's flow from the others of its schema. */
export function distinguisherOf({ exchange, flowClass }: Ticket): string {
  const method = flowClass.spec.distinguisherMethod?.type;
  if (method === 'ByUser') return exchange.user.name;
  return method === 'ByNamespace' ? exchange.info.namespace : '';
}

function noteFlow(ticket: Ticket, refusal?: Refusal): void {
  const { exchange, flowClass, seats, queue } = ticket;
  if (!exchange.trail) return;
  exchange.trail.flow = {
    schema: flowClass.name,
    level: flowClass.level.name,
    distinguisher: distinguisherOf(ticket),
    seats,
    queue: queue?.index,
    refusal,
  };
}

export class Fairness {
  readonly configuration: Configuration;
  readonly tickets = new Bag<Ticket>();
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
    this.configuration = new Configuration(core);
  }

  admit(exchange: Exchange): MaybePromise<void> {
    const { info } = exchange;
    if (info.isLongRunning && info.verb !== 'watch') return;
    const flowClass = this.configuration.classify(exchange.user, info);
    const { level } = flowClass;
    exchange.share = level.share;
    exchange.setHeader('x-kubernetes-pf-flowschema-uid', flowClass.uid);
    exchange.setHeader('x-kubernetes-pf-prioritylevel-uid', flowClass.levelUid);
    const seats = seatsFor(this.#core, exchange, level.allowance);
    const ticket: Ticket = { seats, exchange, flowClass, seatedAt: undefined, place: -1 };
    if (level.trySeat(ticket)) return this.#occupy(ticket);
    this.configuration.findSeatsFor(level);
    return level.trySeat(ticket) ? this.#occupy(ticket) : this.#wait(ticket);
  }

  /** A watch gives its seat up as soon as it is established. */
  #occupy(ticket: Ticket): void {
    const { exchange, seats } = ticket;
    const { level, series } = ticket.flowClass;
    const seatedAt = performance.now();
    ticket.seatedAt = seatedAt;
    noteFlow(ticket);
    this.tickets.add(ticket);
    series.dispatched.add();
    series.executing.add();
    series.seats.add(seats);
    series.waited.observe(exchange.spent.queue / 1000);
    const release = (): void => {
      if (!this.tickets.delete(ticket)) return;
      const heldMs = performance.now() - seatedAt;
      series.executing.add(-1);
      series.seats.add(-seats);
      series.executed.observe(heldMs / 1000);
      level.release(ticket, heldMs);
    };
    if (exchange.info.isLongRunning) exchange.onAnswer(release);
    exchange.onEnd(release);
  }

  /** Resolves once the request has seats or has been refused. */
  #wait(ticket: Ticket): Promise<void> {
    const { exchange, flowClass } = ticket;
    const { level, series } = flowClass;
    exchange.spent.current = { place: 'queue', since: performance.now() };
    return new Promise((resume) => {
      const finish = (refusal?: Refusal): void => {
        cancelTimer();
        this.tickets.delete(ticket);
        series.queued.add(-1);
        endWait(exchange.spent);
        if (refusal) this.#refuse(ticket, refusal);
        else this.#occupy(ticket);
        resume();
      };
      const giveUp = (refusal: Refusal): void => {
        if (level.withdraw(ticket)) finish(refusal);
      };
      const cancelTimer = this.#core.clock.after(queueLimitOf(exchange, this.#core.flags['request-timeout']), () =>
        giveUp('time-out'),
      );
      ticket.onSeated = finish;
      this.tickets.add(ticket);
      series.queued.add();
      const refusal = level.enqueue(ticket, `${flowClass.name}\0${distinguisherOf(ticket)}`);
      if (refusal) finish(refusal);
      else exchange.onEnd(() => giveUp('cancelled'));
    });
  }

  #refuse(ticket: Ticket, refusal: Refusal): void {
    const { exchange, flowClass } = ticket;
    noteFlow(ticket, refusal);
    flowClass.level.counts[refusal]++;
    flowClass.series.refused(refusal, exchange.spent.queue / 1000);
    if (refusal !== 'cancelled') answerOverloaded(exchange);
  }
}
