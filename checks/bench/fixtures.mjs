// The objects that the workloads store.
import assert from 'node:assert/strict';

export const NAMESPACE = 'shop';
export const PODS = `/api/v1/namespaces/${NAMESPACE}/pods`;
export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

export const podName = (index) => `web-${String(index).padStart(6, '0')}`;
export const nodeName = (index) => `node-${index}`;
export const appName = (index) => `app-${index}`;
export const image = (version) => `registry.example.com/shop/storefront:v2.14.${version}`;

function podSpec(version) {
  return {
    containers: [
      {
        name: 'storefront',
        image: image(version),
        args: ['--listen=:8080', '--config=/etc/storefront/config.yaml'],
        ports: [{ name: 'http', containerPort: 8080 }],
        env: [
          { name: 'LOG_LEVEL', value: 'info' },
          { name: 'DATABASE_URL', valueFrom: { secretKeyRef: { name: 'storefront', key: 'database-url' } } },
        ],
        resources: { requests: { cpu: '250m', memory: '256Mi' }, limits: { memory: '512Mi' } },
        readinessProbe: { httpGet: { path: '/ready', port: 'http' }, periodSeconds: 5 },
        volumeMounts: [{ name: 'config', mountPath: '/etc/storefront' }],
      },
    ],
    volumes: [{ name: 'config', configMap: { name: 'storefront' } }],
  };
}

/** A ReplicaSet's pod: about 4 KB of JSON once the server has added defaults and managed fields. */
export function pod({ name, node, app = 0 }) {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      generateName: 'web-',
      labels: { app: appName(app), tier: 'frontend', 'pod-template-hash': '7d4b9c8f65' },
      annotations: { 'prometheus.io/scrape': 'true' },
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', uid: '3f1c2a9e-5b7d-4e60-8a14-c2d9e7f05b31', controller: true },
      ],
    },
    spec: { ...podSpec(0), ...(node !== undefined && { nodeName: nodeName(node) }) },
  };
}

/** Fails unless `object` is one of these pods, with what defaulting, admission and field management add. */
export function verifyPod(object) {
  const [container] = object.spec.containers;
  assert.equal(container.image, image(0));
  assert.equal(container.env[1].valueFrom.secretKeyRef.key, 'database-url');
  assert.equal(container.readinessProbe.failureThreshold, 3, 'a pod lacks its defaults');
  assert.equal(object.spec.volumes.length, 2, 'a pod lacks its service account volume');
  assert.equal(object.spec.tolerations?.length, 2, 'a pod lacks its default tolerations');
  assert.equal(object.status.qosClass, 'Burstable');
  assert.ok(object.metadata.uid && object.metadata.resourceVersion, 'a pod lacks its uid or resourceVersion');
  assert.ok(object.metadata.managedFields?.[0].fieldsV1['f:spec']['f:containers'], 'a pod lacks its managed fields');
}

export function deployment(name, version) {
  const labels = { app: name, tier: 'frontend' };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, labels },
    spec: { replicas: 3, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec(version) } },
  };
}

export function lease(name) {
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name },
    spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: '2025-01-01T00:00:00.000000Z' },
  };
}

/** A namespaced CRD with one version, `v1`, whose `spec` has the given schema. */
export function crd(group, kind, spec) {
  const plural = `${kind.toLowerCase()}s`;
  const status = { type: 'object', properties: { phase: { type: 'string' }, observedGeneration: { type: 'integer' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec, status } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}

export const collectionOf = ({ spec }) => `/apis/${spec.group}/v1/namespaces/${NAMESPACE}/${spec.names.plural}`;

/** The spec of a typical operator's resource, with defaults, formats and CEL rules. */
export const DATABASE_SPEC = {
  type: 'object',
  required: ['engine', 'users'],
  'x-kubernetes-validations': [
    { rule: 'self.minReplicas <= self.replicas && self.replicas <= self.maxReplicas', message: 'replicas is out of range' },
    { rule: "self.users.exists_one(user, user.role == 'owner')", message: 'there must be one owner' },
    { rule: "!self.backup.enabled || self.backup.target.startsWith('s3://')", message: 'backups need an s3 target' },
  ],
  properties: {
    engine: { type: 'string', enum: ['postgres', 'mysql'], description: 'The database engine to run.' },
    version: {
      type: 'string',
      pattern: '^[0-9]+\\.[0-9]+$',
      default: '16.4',
      description: 'The major and minor version of the engine.',
    },
    replicas: { type: 'integer', minimum: 1, default: 2, description: 'How many instances to run now.' },
    minReplicas: { type: 'integer', default: 1, description: 'The fewest instances that scaling may leave.' },
    maxReplicas: { type: 'integer', default: 5, description: 'The most instances that scaling may start.' },
    storage: { 'x-kubernetes-int-or-string': true, default: '10Gi', description: 'The size of the volume of each instance.' },
    parameters: {
      type: 'object',
      additionalProperties: { type: 'string' },
      description: 'Settings passed to the engine as they are.',
    },
    backup: {
      type: 'object',
      default: {},
      description: 'When and where to take backups.',
      properties: {
        enabled: { type: 'boolean', default: false },
        target: { type: 'string', maxLength: 200, default: '' },
        keepFor: {
          type: 'string',
          maxLength: 20,
          default: '168h',
          'x-kubernetes-validations': [{ rule: "duration(self) >= duration('1h')" }],
        },
        notBefore: { type: 'string', format: 'date-time' },
      },
    },
    users: {
      type: 'array',
      maxItems: 32,
      description: 'The accounts to create.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
      items: {
        type: 'object',
        required: ['name'],
        properties: {
          name: { type: 'string', maxLength: 63, 'x-kubernetes-validations': [{ rule: "self.matches('^[a-z][a-z0-9-]*$')" }] },
          role: { type: 'string', enum: ['owner', 'writer', 'reader'], default: 'reader' },
          connectionLimit: { type: 'integer', default: 20 },
        },
      },
    },
  },
};
