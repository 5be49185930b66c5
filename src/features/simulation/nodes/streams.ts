// Logs, exec and proxies for simulated pods. Their addresses are made up, so nothing may ever dial one.
import { badRequest } from '../../../base/errors.ts';
import type { Exchange } from '../../../http/exchange.ts';
import { allContainers } from '../../../kinds/pod-spec/container-lists.ts';
import { containerOf } from '../../../kinds/proxy/kubelet.ts';
import { kubeletQueryOf } from '../../../kinds/proxy/pod-log.ts';
import type { Node, Pod, Service } from '../../../model/schema/types/core-v1.ts';
import { PODS } from '../pods.ts';
import type { World } from '../world.ts';
import type { Behaviours } from './behaviour.ts';
import { isOwn, NODES } from './registration.ts';

const CONNECTIONS = ['exec', 'attach', 'portforward', 'proxy'];

export function answerStreams(world: World, behaviours: Behaviours): void {
  const { core } = world;

  async function sendLog(exchange: Exchange, pod: Pod): Promise<void> {
    const { namespace = '', name = '' } = pod.metadata;
    const options = kubeletQueryOf(exchange, { core, caller: exchange, namespace, name, isDryRun: false });
    const containerName = containerOf(pod, exchange.query.get('container') ?? undefined);
    const container = allContainers(pod.spec).find((one) => one.name === containerName);
    const status = [...(pod.status.initContainerStatuses ?? []), ...(pod.status.containerStatuses ?? [])].find(
      (one) => one.name === containerName,
    );
    const run = options.has('previous')
      ? status?.lastState.terminated
      : (status?.state.running ?? status?.state.terminated ?? status?.lastState.terminated);
    if (!run && options.has('previous'))
      throw badRequest(`previous terminated container "${containerName}" in pod "${name}" not found`);
    if (!run || !container)
      throw badRequest(
        `container "${containerName}" in pod "${name}" is waiting to start: ${status?.state.waiting?.reason ?? 'ContainerCreating'}`,
      );

    // Every line was printed as the container started.
    const since = options.get('sinceTime')
      ? Date.parse(options.get('sinceTime') ?? '')
      : world.now - 1000 * Number(options.get('sinceSeconds') ?? Infinity);
    const all =
      Date.parse(run.startedAt ?? '') < since
        ? []
        : (behaviours.of(pod, container, pod.spec.initContainers?.includes(container) ?? false).logs ?? []);
    const lines = all.slice(Math.max(all.length - Number(options.get('tailLines') ?? all.length), 0));
    const text = lines.map((line) => `${options.has('timestamps') ? `${run.startedAt} ` : ''}${line}\n`).join('');
    exchange.send(200, 'text/plain', Buffer.from(text).subarray(0, Number(options.get('limitBytes') ?? Infinity)));
  }

  core.routes.intercept((exchange) => {
    const { group, resource, subresource, namespace, name } = exchange.info;
    if (group || !(subresource === 'log' || CONNECTIONS.includes(subresource))) return undefined;
    // A proxy's target is written as [scheme:]name[:port].
    const [target] = name.replace(/^(?:https?)?:(?=.*:)/, '').split(':');
    const pod = resource === PODS ? world.get<Pod>(PODS, namespace, target) : undefined;
    const isOnOwnNode = isOwn(world.get<Node>(NODES, '', resource === NODES ? target : pod?.spec.nodeName));
    const hasPodsBehind = resource === 'services' && world.get<Service>(resource, namespace, target)?.spec.selector;
    if (!isOnOwnNode && !hasPodsBehind) return undefined;
    if (subresource === 'log') return pod && exchange.method === 'GET' ? sendLog(exchange, pod) : undefined;
    return Promise.reject(
      badRequest(`${resource}/${subresource} cannot reach "${target}": it is simulated, and runs no process`),
    );
  });
}
