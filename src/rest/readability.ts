// A server that cannot read what is stored stays alive, and is not ready: a load balancer then sends clients elsewhere.
import { messageOf } from '../base/errors.ts';
import type { Core } from './core.ts';

const WAY_OUT =
  'Give the server the --encryption-provider-config that wrote them. Those that are lost for good can be removed ' +
  'with "etcdctl del", or with "pinnace salvage --without"';

/** Only what the server serves counts: other programs may keep their own keys under the same prefix. */
function findUnreadable({ catalog }: Core): string | undefined {
  const affected = new Set(catalog.resources().flatMap(({ collection }) => (collection.unreadable.size > 0 ? [collection] : [])));
  const [first] = affected;
  if (!first) return undefined;
  const [[id, why] = []] = first.unreadable;
  const count = [...affected].reduce((sum, { unreadable }) => sum + unreadable.size, 0);
  return `stored objects cannot be read (${count}), such as ${first.prefix}${id}: ${why}. ${WAY_OUT}`;
}

function reporter(core: Core): () => string | undefined {
  let wasUnreadable = false;
  return () => {
    const problem = findUnreadable(core);
    if (problem && !wasUnreadable) core.log.error('The server is not ready', { err: problem });
    if (!problem && wasUnreadable) core.log.info('Every stored object can be read again');
    wasUnreadable = problem !== undefined;
    return problem;
  };
}

/** Says what cannot be read, if anything, and logs that when it begins and when it ends. */
export const reportUnreadable = (core: Core): string | undefined => core.use(reporter)();

export function readabilityCheck(core: Core): () => void {
  return () => {
    const problem = reportUnreadable(core);
    if (problem) throw new Error(problem);
  };
}

/** For a step of the start that has failed: lets the start go on if unreadable objects may be why. */
export function excuseIfUnreadable(core: Core, error: unknown): void {
  if (!findUnreadable(core)) throw error;
  core.log.warn('A step of the start was left out', { err: messageOf(error) });
}
