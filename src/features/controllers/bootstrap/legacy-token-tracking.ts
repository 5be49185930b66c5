// The day since which the use of legacy tokens has been recorded. The controller manager removes no token that it finds
// unused until its clean-up period has passed since then.
import { formatTime } from '../../../model/codec/time.ts';
import type { ConfigMap } from '../../../model/schema/types/core-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { ensure, SETTLED, startLoop, wakeOnChange } from '../../../rest/reconciling/loop.ts';

const metadata = { namespace: 'kube-system', name: 'kube-apiserver-legacy-service-account-token-tracking' };
const INTERVAL_MS = 60_000;

const isDay = (text = ''): boolean => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));

export function keepLegacyTokenTracking(core: Core): Promise<void> {
  const loop = startLoop(core, 'legacy token tracking', INTERVAL_MS, async () => {
    const since = formatTime(core.clock.now()).slice(0, 10);
    await ensure<ConfigMap>(core, 'configmaps', { metadata, data: { since } }, (stored) => {
      if (!isDay(stored.data?.since)) stored.data = { ...stored.data, since };
    });
    return SETTLED;
  });
  wakeOnChange(core, loop, 'configmaps', metadata);
  return loop.started;
}
