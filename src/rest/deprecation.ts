import { metrics } from '../base/metrics.ts';
import type { Exchange } from '../http/exchange.ts';
import type { Core } from './core.ts';

const LABELS = ['group', 'removed_release', 'resource', 'subresource', 'version'];

/** Tells the client, the audit log and the metrics that a deprecated API was used. */
export function reportDeprecatedUse(core: Core, exchange: Exchange, warning: string): void {
  const { group, version, resource, subresource } = exchange.info;
  const removedIn = /, unavailable in v(1\.\d+)\+/.exec(warning)?.[1] ?? '';
  exchange.warn(warning);
  exchange.annotate('k8s.io/deprecated', 'true');
  if (removedIn) exchange.annotate('k8s.io/removed-release', removedIn);
  core
    .use(metrics)
    .gauge('apiserver_requested_deprecated_apis', 'Deprecated APIs that have been requested.', LABELS)
    .with(group, removedIn, resource, subresource, version)
    .set(1);
}
