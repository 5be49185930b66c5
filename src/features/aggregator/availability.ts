// Whether an extension server can take requests, and if not, the first thing that is missing.
import { messageOf } from '../../base/errors.ts';
import { readyEndpoints, slicesOf } from '../../kinds/proxy/service-address.ts';
import type { APIServiceSpec } from '../../model/schema/types/apiregistration-v1.ts';
import type { Service } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import { AGGREGATOR, type Connection } from './connection.ts';
import type { Availability } from './kinds/availability.ts';

/** In the real server's words, so that servers of both kinds on one store do not rewrite each other's. */
const PASSED: Availability = { status: 'True', reason: 'Passed', message: 'all checks passed' };
const TIMEOUT_MS = 5000;
/** Each goes to an endpoint chosen by chance, so that one bad replica does not take the whole API away. */
const ATTEMPTS = 5;

const failure = (reason: string, message: string): Availability => ({ status: 'False', reason, message });

function checkService(core: Core, { service }: APIServiceSpec): Availability | undefined {
  const { namespace = '', name = '', port } = service ?? {};
  const subject = `the Service ${namespace}/${name}`;
  const spec = core.objects.view<Service>('services').get(namespace, name)?.spec;
  if (!spec) return failure('ServiceNotFound', `${subject} does not exist`);
  if (spec.type !== 'ClusterIP') return undefined;
  const declared = spec.ports?.find((candidate) => candidate.port === port);
  if (!declared) return failure('ServicePortError', `${subject} has no port ${port}`);
  const slices = slicesOf(core, namespace, name);
  if (slices.length === 0) return failure('EndpointsNotFound', `${subject} has no EndpointSlice`);
  if (readyEndpoints(slices, declared.name ?? '').length > 0) return undefined;
  return failure('MissingEndpoints', `${subject} has no ready endpoint for its port ${port}: see whether its pods are ready`);
}

/** As on the real server, a wrong certificate does not fail this check, though it fails every other request. */
async function probe(connection: Connection): Promise<void> {
  const { status } = await connection.get(connection.root, AGGREGATOR, { timeoutMs: TIMEOUT_MS, skipsVerification: true });
  if (status < 200 || status > 299) throw new Error(`it answered ${status}`);
}

export async function checkAvailability(core: Core, spec: APIServiceSpec, connection: Connection): Promise<Availability> {
  return (
    checkService(core, spec) ??
    probe(connection)
      .catch(() => Promise.any(Array.from({ length: ATTEMPTS - 1 }, () => probe(connection))))
      .then(
        () => PASSED,
        ({ errors }: AggregateError) =>
          failure('FailedDiscoveryCheck', `the extension server failed GET ${connection.root}: ${messageOf(errors[0])}`),
      )
  );
}
