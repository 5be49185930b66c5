// Small manifests that several journeys use. Their images are never pulled.

export const object = (apiVersion, kind, name, rest = {}) => ({
  apiVersion,
  kind,
  ...rest,
  metadata: { name, ...rest.metadata },
});

export function podTemplate(app, spec = {}) {
  const container = { name: 'main', image: 'example.test/app:1', resources: { requests: { cpu: '10m' } } };
  return { metadata: { labels: { app } }, spec: { containers: [container], ...spec } };
}

/** A Deployment, StatefulSet or DaemonSet whose pods carry the label `app=<name>`. */
export function workload(kind, name, spec = {}) {
  return object('apps/v1', kind, name, {
    metadata: { labels: { app: name } },
    spec: { selector: { matchLabels: { app: name } }, template: podTemplate(name), ...spec },
  });
}

const condition = (resource, type) => resource.status?.conditions?.find((entry) => entry.type === type);
export const holds = (resource, type) => condition(resource, type)?.status === 'True';
export const names = (resources) => resources.map((resource) => resource.metadata.name).sort();
