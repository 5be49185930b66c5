// The requests that a server remembers. Each sort has its own share, so that a flood of reads pushes out no write or refusal.

import type { User } from '../../base/caller.ts';
import { withoutKeys } from '../../base/confidential.ts';
import type { TimeSpent } from '../../base/time-spent.ts';
import type { Step } from '../../base/trail.ts';
import type { Exchange } from '../../http/exchange.ts';
import type { RequestInfo } from '../../http/request-info.ts';
import { parseJson, stringifyJson } from '../../model/codec/json.ts';
import type { Sent } from '../../rest/write/trail.ts';
import { Spool } from './spool.ts';
import type { RecordedTrail } from './trail.ts';

const MIB = 1024 * 1024;
const MAX_KEPT_BYTES = 128 * 1024;
const MAX_MESSAGE_CHARACTERS = 4096;
const RECORD_BYTES = 1024;
const WRITES = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);

/** Written so often, by machines, that they would soon be all that is remembered. */
const CHATTER = new Set(['leases', 'events']);
const REVIEW_GROUPS = new Set(['authentication.k8s.io', 'authorization.k8s.io']);

interface Span {
  readonly from: number;
  readonly to: number;
}

/** Where a request's steps, as JSON, and its body are in a spool. */
interface Bulk extends Span {
  readonly spool: Spool;
  readonly sent?: Span & Omit<Sent, 'body'>;
}

export interface Recorded {
  /** Grows with each request. */
  readonly number: number;
  readonly auditId: string;
  readonly receivedAt: number;
  readonly totalMs: number;
  readonly info: RequestInfo;
  readonly user: User;
  /** 0 when the client left before any reply. */
  readonly status: number;
  readonly reason: string | undefined;
  readonly message: string | undefined;
  /** Those that validation found fault with. */
  readonly fields: readonly string[] | undefined;
  readonly spent: TimeSpent;
  readonly trail: RecordedTrail;
  readonly bulk: Bulk;
  /** An estimate of the memory that it keeps alive, besides its bulk. */
  readonly bytes: number;
}

export interface Unpacked extends Recorded {
  readonly steps: readonly Step[];
  readonly sent: Sent | undefined;
}

export const isWrite = ({ isResource, verb }: RequestInfo): boolean => isResource && WRITES.has(verb);

/** Looking for something that is not there, or watching from too far back, is every controller's routine. */
export const isRefusal = ({ status, info }: Pick<Recorded, 'status' | 'info'>): boolean =>
  status >= 400 && status !== 410 && (status !== 404 || isWrite(info));

/** A copy that does not keep the rest of a long text alive, as a slice would. */
const shortened = (text: string): string =>
  text.length > MAX_MESSAGE_CHARACTERS ? `${Buffer.from(text.slice(0, MAX_MESSAGE_CHARACTERS))}…` : text;

function packed(steps: readonly Step[]): string {
  const whole = stringifyJson(steps);
  if (whole.length <= MAX_KEPT_BYTES) return whole;
  const bare = steps.map(({ by, name, source, outcome, ms }) => ({
    by,
    name,
    source,
    outcome,
    ms,
    message: 'the details are too long to be kept',
  }));
  return JSON.stringify(bare);
}

/** Its records may keep twice as much alive as its spool holds. */
class Ring {
  readonly records: Recorded[] = [];
  readonly #spool: Spool;
  #bytes = 0;

  constructor(
    private readonly maxRecords: number,
    private readonly spoolBytes: number,
  ) {
    this.#spool = new Spool(spoolBytes);
  }

  /** Moves the steps and the body out of the trail, and lets go of what must not be kept. */
  store(trail: RecordedTrail): Bulk {
    const spool = this.#spool;
    const { sent, steps, previous, stored } = trail;
    const from = steps ? spool.write(packed(steps)) : spool.end;
    const to = spool.end;
    trail.name = stored?.name ?? (trail.name && shortened(trail.name));
    trail.isTooLarge = Math.max(sent?.body.length ?? 0, previous?.bytes.length ?? 0, stored?.bytes.length ?? 0) > MAX_KEPT_BYTES;
    trail.steps = trail.sent = undefined;
    if (!sent || trail.isConfidential || trail.isTooLarge) {
      trail.previous = trail.stored = undefined;
      return { spool, from, to };
    }
    // The job's caller leads to the connection.
    const job = { ...sent.job, caller: undefined as never };
    return { spool, from, to, sent: { job, format: sent.format, from: spool.write(sent.body), to: spool.end } };
  }

  add(record: Recorded): void {
    this.#bytes += record.bytes;
    for (let oldest = this.records[0]; oldest; oldest = this.records[0]) {
      if (this.records.length < this.maxRecords && this.#bytes <= 2 * this.spoolBytes && oldest.bulk.from >= this.#spool.start)
        break;
      this.#bytes -= oldest.bytes;
      this.records.shift();
    }
    this.records.push(record);
  }
}

/** Must be called before any other request is recorded, which might overwrite the bulk. */
export function unpack(record: Recorded): Unpacked {
  const { spool, from, to, sent } = record.bulk;
  const steps = to > from ? (parseJson(spool.read(from, to)) as unknown as Step[]) : [];
  return { ...record, steps, sent: sent && { job: sent.job, format: sent.format, body: spool.read(sent.from, sent.to) } };
}

export class RecentRequests {
  readonly #refusals = new Ring(256, MIB);
  readonly #writes = new Ring(512, 2 * MIB);
  readonly #others = new Ring(256, MIB);
  #count = 0;

  add(exchange: Exchange, trail: RecordedTrail): void {
    const { auditId, info, user, error } = exchange;
    const isQuotable = !trail.isConfidential || !exchange.isBodyRead;
    const message = error && isQuotable ? shortened(error.message) : undefined;
    const fields = isQuotable
      ? undefined
      : error?.details?.causes?.slice(0, 10).flatMap(({ field }) => (field ? shortened(withoutKeys(field)) : []));
    const ring = this.#ringFor(exchange);
    const bulk = ring.store(trail);
    let bytes =
      RECORD_BYTES +
      (trail.previous?.bytes.length ?? 0) +
      (trail.stored?.bytes.length ?? 0) +
      exchange.target.length +
      auditId.length +
      user.name.length +
      (message?.length ?? 0);
    for (const group of user.groups) bytes += group.length;
    const record: Recorded = {
      number: ++this.#count,
      auditId,
      receivedAt: exchange.receivedAt,
      totalMs: performance.now() - exchange.startedAt,
      info,
      user,
      status: exchange.status,
      reason: error?.reason,
      message,
      fields,
      spent: exchange.spent,
      trail,
      bulk,
      bytes,
    };
    ring.add(record);
  }

  /** Oldest first. */
  all(): Recorded[] {
    return [...this.#refusals.records, ...this.#writes.records, ...this.#others.records].sort((a, b) => a.number - b.number);
  }

  #ringFor(exchange: Exchange): Ring {
    const { info } = exchange;
    if (isRefusal(exchange)) return this.#refusals;
    return isWrite(info) && !CHATTER.has(info.resource) && !REVIEW_GROUPS.has(info.group) ? this.#writes : this.#others;
  }
}
