// What a server is made of, in the order in which it starts, and the filters in the order in which a request meets them.

import { startAuthentication } from '../access/authn/index.ts';
import { ensureDefaultRoles, startAuthorization } from '../access/authz/index.ts';
import { startAdmission } from '../features/admission/chain.ts';
import { startAggregator } from '../features/aggregator/index.ts';
import { startBootstrap } from '../features/controllers/bootstrap/index.ts';
import { keepKubernetesService } from '../features/controllers/bootstrap/kubernetes-service.ts';
import { startCustomResources } from '../features/crd/index.ts';
import { serveDiscovery } from '../features/discovery/index.ts';
import { startFlowControl } from '../features/flow/index.ts';
import { startObserving } from '../features/observe/index.ts';
import { serveOpenApi } from '../features/openapi/index.ts';
import { startWhy } from '../features/why/index.ts';
import type { Filter } from '../http/exchange.ts';
import { headerFilters } from '../http/header-policy.ts';
import { refuseMalformed, refuseUnreadableQuery } from '../http/malformed.ts';
import { refuseCompression } from '../http/reply.ts';
import { refuseMalformedTimeout } from '../http/timeout.ts';
import { startAllocation } from '../kinds/allocation/index.ts';
import { checkClientIdentities } from '../kinds/proxy/client-identity.ts';
import type { Core } from '../rest/core.ts';

export async function startFeatures(core: Core, beforeWriting: () => Promise<void>): Promise<Filter[]> {
  const { flags } = core;
  const isAudited = flags['audit-policy-file'] || flags['audit-log-path'] || flags['audit-webhook-config-file'];

  // These read their configuration, and refuse a wrong one before anything is written.
  const observe = startObserving(core);
  const trace = flags['tracing-config-file'] ? (await import('../features/observe/tracing.ts')).startTracing(core) : undefined;
  const record = startWhy(core);
  const headers = await headerFilters(flags);
  const { authenticate, impersonate } = await startAuthentication(core);
  const audit = isAudited ? await (await import('../features/audit/index.ts')).startAudit(core) : undefined;
  const authorize = await startAuthorization(core);
  await startAdmission(core);
  startCustomResources(core);
  checkClientIdentities(core);
  await startAggregator(core);
  serveDiscovery(core);
  serveOpenApi(core);

  await beforeWriting();
  // These write what a new cluster begins with, at once so that they share flushes.
  const [limitFlow] = await Promise.all([
    startFlowControl(core),
    startBootstrap(core),
    ensureDefaultRoles(core),
    startAllocation(core).then(() => keepKubernetesService(core)),
  ]);

  const filters = [
    refuseMalformed,
    observe.first,
    trace,
    record,
    ...headers,
    core.features.has('APIResponseCompression') ? undefined : refuseCompression,
    audit?.beforeAuthentication,
    refuseMalformedTimeout,
    authenticate,
    audit?.afterAuthentication,
    impersonate,
    limitFlow,
    authorize,
    observe.afterAuthorization,
    refuseUnreadableQuery,
  ];
  return filters.filter((filter) => filter !== undefined);
}
