// Finds the kubelet of a node or a pod, and the container that a request means.

import { ApiError, badRequest, messageOf, unclassified } from '../../base/errors.ts';
import { readCertificates } from '../../config/pem.ts';
import { USER_AGENT } from '../../http/client/call.ts';
import { Client } from '../../http/client/client.ts';
import type { Destination } from '../../http/client/destination.ts';
import type { OutgoingRequest, Reply } from '../../http/client/message.ts';
import type { Node, Pod } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Operation } from '../../rest/kind.ts';
import { tunnels } from '../../rest/tunnels.ts';
import { kubeletClientIdentity } from './client-identity.ts';

const DEFAULT_PORT = 10250;

export interface Kubelet extends Destination {
  readonly nodeName: string;
  readonly client: Client;
}

function clientForKubelets(core: Core, mayVerify: boolean): Client {
  const { 'kubelet-certificate-authority': caFile, 'kubelet-timeout': connectTimeoutMs } = core.flags;
  const ca = caFile && mayVerify ? readCertificates('kubelet-certificate-authority', caFile).join('') : undefined;
  const identity = core.use(kubeletClientIdentity);
  const client = new Client({
    ca,
    skipsVerification: !ca,
    identity,
    connectTimeoutMs,
    offersHttp2: true,
    bytesPerSecond: core.flags['max-connection-bytes-per-sec'],
    tunnel: core.use(tunnels).cluster,
  });
  core.onStop(() => client.close());
  return client;
}

const kubeletClient = (core: Core): Client => clientForKubelets(core, true);
/** For `core.use`: takes any certificate, as `insecureSkipTLSVerifyBackend` asks. */
export const trustingKubeletClient = (core: Core): Client => clientForKubelets(core, false);

/** The real server reports whatever is missing under the resource in the request's URL, which is `asked`. */
export async function readObject<T>(
  { core, caller }: Operation,
  resource: string,
  namespace: string,
  name: string,
  asked = resource,
): Promise<T> {
  await core.objects.catchUp(caller);
  const object = core.objects.view<T>(resource).entry(namespace, name)?.read();
  if (!object) throw new ApiError(404, 'NotFound', `${resource} "${name}" not found`, { name, kind: asked });
  return object;
}

export async function kubeletOf(operation: Operation, nodeName: string, asked = 'nodes'): Promise<Kubelet> {
  const { core } = operation;
  const { addresses = [], daemonEndpoints } = (await readObject<Node>(operation, 'nodes', '', nodeName, asked)).status;
  const preferred = core.flags['kubelet-preferred-address-types'];
  const [host] = preferred.flatMap((wanted) => addresses.filter(({ type }) => type === wanted).map(({ address }) => address));
  if (!host)
    throw unclassified(`no preferred addresses found: the node ${nodeName} has none of the types ${preferred.join(', ')}`);
  const port = daemonEndpoints.kubeletEndpoint.Port || DEFAULT_PORT;
  return { nodeName, isSecure: true, host, port, client: core.use(kubeletClient) };
}

export async function kubeletOfPod(operation: Operation, { spec }: Pod): Promise<Kubelet> {
  if (!spec.nodeName) throw badRequest(`pod ${operation.name} does not have a host assigned`);
  return kubeletOf(operation, spec.nodeName, 'pods');
}

export function askKubelet(kubelet: Kubelet, request: OutgoingRequest): Promise<Reply> {
  return kubelet.client
    .send(kubelet, { ...request, headers: { 'user-agent': USER_AGENT, ...request.headers } })
    .catch((error) => {
      throw unclassified(
        `error dialing backend: the kubelet of the node ${kubelet.nodeName} cannot be reached: ${messageOf(error)}`,
      );
    });
}

/** The container that was named, or the pod's only one. */
export function containerOf({ metadata, spec }: Pod, name: string | undefined): string {
  const main = spec.containers ?? [];
  const names = [...(spec.initContainers ?? []), ...main, ...(spec.ephemeralContainers ?? [])].map((container) => container.name);
  if (name && names.includes(name)) return name;
  if (name) throw badRequest(`container ${name} is not valid for pod ${metadata.name}`);
  if (main.length === 1 && main[0]) return main[0].name;
  throw badRequest(`a container name must be specified for pod ${metadata.name}, choose one of: [${names.join(' ')}]`);
}

/** A kubelet's path for a pod, such as `/exec/namespace/pod/container`. */
export function kubeletPath(
  action: string,
  { namespace, name }: Operation,
  container: string | undefined,
  query: URLSearchParams,
): string {
  const segments = [action, namespace, name, ...(container ? [container] : [])];
  return `/${segments.map(encodeURIComponent).join('/')}${query.size > 0 ? `?${query}` : ''}`;
}
