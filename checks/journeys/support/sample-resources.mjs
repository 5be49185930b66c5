// Custom resources of the kinds that the add-ons define, for the namespace "samples".
import { object } from './objects.mjs';

export const issuer = (name) => object('cert-manager.io/v1', 'Issuer', name, { spec: { selfSigned: {} } });

export function alertRule(name) {
  const rules = [{ alert: 'Down', expr: 'up == 0', for: '5m' }];
  return object('monitoring.coreos.com/v1', 'PrometheusRule', name, { spec: { groups: [{ name: 'basics', rules }] } });
}

export const gateway = (name, listeners) =>
  object('gateway.networking.k8s.io/v1', 'Gateway', name, { spec: { gatewayClassName: 'envoy', listeners } });

export const SAMPLES = [
  issuer('self-signed'),
  object('cert-manager.io/v1', 'Certificate', 'front', {
    spec: { secretName: 'front-tls', dnsNames: ['shop.example.test'], issuerRef: { name: 'self-signed' } },
  }),
  object('gateway.networking.k8s.io/v1', 'GatewayClass', 'envoy', {
    spec: { controllerName: 'gateway.envoyproxy.io/gatewayclass-controller' },
  }),
  gateway('front', [{ name: 'http', protocol: 'HTTP', port: 80 }]),
  object('gateway.networking.k8s.io/v1beta1', 'HTTPRoute', 'shop', {
    spec: {
      parentRefs: [{ name: 'front' }],
      hostnames: ['shop.example.test'],
      rules: [{ backendRefs: [{ name: 'shop', port: 80 }] }],
    },
  }),
  object('gateway.envoyproxy.io/v1alpha1', 'EnvoyProxy', 'front', {
    spec: { provider: { type: 'Kubernetes', kubernetes: { envoyService: { type: 'ClusterIP' } } } },
  }),
  alertRule('basics'),
  object('monitoring.coreos.com/v1', 'ServiceMonitor', 'shop', {
    spec: { selector: {}, endpoints: [{ targetPort: 9090 }, { targetPort: 'metrics' }] },
  }),
  object('monitoring.coreos.com/v1', 'Prometheus', 'main', { spec: { shards: 1, retention: '7d' } }),
  object('rabbitmq.com/v1beta1', 'RabbitmqCluster', 'queue', {
    spec: { resources: { requests: { cpu: '500m', memory: '1Gi' } } },
  }),
  object('pxc.percona.com/v1', 'PerconaXtraDBCluster', 'database', {
    spec: { crVersion: '1.14.0', pxc: { size: 3 }, haproxy: { enabled: true, size: 3 } },
  }),
  object('cluster.x-k8s.io/v1beta2', 'Cluster', 'tenant', { spec: { paused: true } }),
];
