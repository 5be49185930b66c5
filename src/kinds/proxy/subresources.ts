// The subresources that lead to a kubelet or into a pod. Their code loads when one is first used.
import type { Connector } from '../../rest/kind.ts';

const PROXY_VERBS = ['create', 'delete', 'get', 'patch', 'update'];

function lazy(kind: string, verbs: string[], load: () => Promise<Connector['connect']>): Connector {
  return { kind, verbs, takesPath: verbs === PROXY_VERBS, connect: async (...request) => (await load())(...request) };
}

export const podConnectors: Record<string, Connector> = {
  attach: lazy('PodAttachOptions', ['create', 'get'], async () => (await import('./pod-streams.ts')).attach),
  exec: lazy('PodExecOptions', ['create', 'get'], async () => (await import('./pod-streams.ts')).exec),
  log: lazy('Pod', ['get'], async () => (await import('./pod-log.ts')).log),
  portforward: lazy('PodPortForwardOptions', ['create', 'get'], async () => (await import('./pod-streams.ts')).portForward),
  proxy: lazy('PodProxyOptions', PROXY_VERBS, async () => (await import('./resource-proxy.ts')).proxyToPod),
};

export const serviceProxy = lazy(
  'ServiceProxyOptions',
  PROXY_VERBS,
  async () => (await import('./resource-proxy.ts')).proxyToService,
);
export const nodeProxy = lazy('NodeProxyOptions', PROXY_VERBS, async () => (await import('./resource-proxy.ts')).proxyToNode);
