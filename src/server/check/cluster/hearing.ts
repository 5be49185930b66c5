// The caller of one object's create: an administrator who notes everything that the server has to say.
import type { Caller, User } from '../../../base/caller.ts';
import type { Objection } from '../../../features/admission/policy/ruling.ts';
import type { Remark } from '../finding.ts';
import type { Manifest } from '../input/manifests.ts';
import { remarkOfObjection } from './policies.ts';
import { remarksOfError, remarksOfWarning } from './remarks.ts';

export class Hearing implements Caller {
  readonly user: User = { name: 'admin', groups: ['system:masters', 'system:authenticated'] };
  readonly spent = { queue: 0, admission: 0, storage: 0 };
  readonly remarks: Remark[] = [];
  /** Set when the object has been through the other plugins already. */
  isForPoliciesOnly = false;
  /** Set when the object does not decode or validate, so that expressions may fail on it through no fault of their own. */
  isMalformed = false;

  /** `isReplaced` says that a later manifest has the same object. */
  constructor(
    readonly manifest: Manifest,
    readonly signal: AbortSignal,
    readonly isReplaced: boolean,
  ) {}

  get isRefused(): boolean {
    return this.remarks.some(({ severity }) => severity === 'error');
  }

  throwIfAborted(): void {}

  annotate(): void {}

  warn(text: string): void {
    this.remarks.push(...remarksOfWarning(this.manifest, text));
  }

  refuse(cause: unknown, plugin?: string): void {
    this.remarks.push(...remarksOfError(this.manifest, cause, plugin));
  }

  onObjection(objection: Objection): void {
    if (!(this.isMalformed && objection.failure?.isError)) this.remarks.push(remarkOfObjection(this.manifest, objection));
  }
}
