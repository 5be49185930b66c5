// The requests that a server remembers. Each sort has its own share, so that a flood of reads pushes out no write or refusal.
import type { User } from '../api/caller.ts';
import type { TimeSpent } from '../api/time-spent.ts';
import type { Exchange } from '../http/exchange.ts';
import type { RequestInfo } from '../http/request-info.ts';
import type { Sent, Trail } from './trail.ts';

const MIB = 1024 * 1024;
const MAX_KEPT_BYTES = MIB;
const MAX_MESSAGE_CHARACTERS = 4096;
const RECORD_BYTES = 1024;
const STEP_BYTES = 256;
const WRITES = new Set(['create', 'update', 'patch', 'delete', 'deletecollection']);

/** Written so often, by machines, that they would soon be all that is remembered. */
const CHATTER = new Set(['leases', 'events']);
const REVIEW_GROUPS = new Set(['authentication.k8s.io', 'authorization.k8s.io']);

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
  readonly trail: Trail;
  /** An estimate of the memory that it keeps alive. */
  readonly bytes: number;
}

export const isWrite = ({ isResource, verb }: RequestInfo): boolean => isResource && WRITES.has(verb);

/** Looking for something that is not there, or watching from too far back, is every controller's routine. */
export const isRefusal = ({ status, info }: Recorded): boolean =>
  status >= 400 && status !== 410 && (status !== 404 || isWrite(info));

class Ring {
  readonly records: Recorded[] = [];
  #bytes = 0;

  constructor(
    private readonly maxRecords: number,
    private readonly maxBytes: number,
  ) {}

  add(record: Recorded): void {
    this.#bytes += record.bytes;
    while (this.records.length >= this.maxRecords || (this.#bytes > this.maxBytes && this.records.length > 0)) {
      this.#bytes -= this.records.shift()?.bytes ?? 0;
    }
    this.records.push(record);
  }
}

/** A copy that does not keep the rest of a long text alive, as a slice would. */
const shortened = (text: string): string =>
  text.length > MAX_MESSAGE_CHARACTERS ? `${Buffer.from(text.slice(0, MAX_MESSAGE_CHARACTERS))}…` : text;

/** The job leads to the connection, and the body may be a slice of a much larger read. */
function detached({ job, format, body }: Sent): Sent {
  return { job: { ...job, caller: undefined as never }, format, body: Buffer.from(body) };
}

/** Lets go of what must not be kept, and gives the bytes that are left. */
function settle(trail: Trail): number {
  const { sent, previous, stored, steps = [] } = trail;
  trail.name = stored?.name ?? (trail.name && shortened(trail.name));
  // The edits of plugins hold parts of the decoded object.
  let bytes = (sent?.body.length ?? 0) + (previous?.bytes.length ?? 0) + (stored?.bytes.length ?? 0);
  trail.isTooLarge = bytes > MAX_KEPT_BYTES;
  if (sent && !trail.isConfidential && !trail.isTooLarge) trail.sent = detached(sent);
  else trail.sent = trail.previous = trail.stored = undefined;
  if (steps.some(({ edits }) => edits)) bytes *= 2;
  else if (!trail.sent) bytes = 0;
  for (const [index, step] of steps.entries()) {
    if (step.message) steps[index] = { ...step, message: shortened(step.message) };
    bytes += STEP_BYTES + (step.changes?.length ?? 0) + (steps[index]?.message?.length ?? 0);
  }
  return bytes;
}

export class RecentRequests {
  readonly #refusals = new Ring(256, 2 * MIB);
  readonly #writes = new Ring(512, 8 * MIB);
  readonly #others = new Ring(256, 2 * MIB);
  #count = 0;

  add(exchange: Exchange, trail: Trail): void {
    const { auditId, info, user, error } = exchange;
    // Until it is authorized nothing has read the body, so no message can quote it.
    const isQuotable = !trail.isConfidential || trail.decision?.verdict !== 'allow' || !isWrite(info);
    const message = error && isQuotable ? shortened(error.message) : undefined;
    const fields = isQuotable
      ? undefined
      : error?.details?.causes?.slice(0, 10).flatMap(({ field }) => (field ? shortened(field) : []));
    let bytes =
      RECORD_BYTES + settle(trail) + exchange.target.length + auditId.length + user.name.length + (message?.length ?? 0);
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
      bytes,
    };
    this.#ringFor(record).add(record);
  }

  /** Oldest first. */
  all(): Recorded[] {
    return [...this.#refusals.records, ...this.#writes.records, ...this.#others.records].sort((a, b) => a.number - b.number);
  }

  #ringFor(record: Recorded): Ring {
    const { info } = record;
    if (isRefusal(record)) return this.#refusals;
    return isWrite(info) && !CHATTER.has(info.resource) && !REVIEW_GROUPS.has(info.group) ? this.#writes : this.#others;
  }
}
