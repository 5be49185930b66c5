export const configMaps = (namespace, name = '') => `/api/v1/namespaces/${namespace}/configmaps${name && `/${name}`}`;
export const pods = (namespace, name = '') => `/api/v1/namespaces/${namespace}/pods${name && `/${name}`}`;
export const deployments = (namespace, name = '') => `/apis/apps/v1/namespaces/${namespace}/deployments${name && `/${name}`}`;

export const podSpec = { containers: [{ name: 'main', image: 'app:1' }] };
export const pod = (name, spec = {}, metadata = {}) => ({ metadata: { name, ...metadata }, spec: { ...podSpec, ...spec } });
export const deployment = (name) => ({
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, template: { metadata: { labels: { app: name } }, spec: podSpec } },
});

export const namesIn = ({ body }) => body.items.map(({ metadata }) => metadata.name).join(' ');
export const outcome = ({ status, body }) => `${status} ${body.kind === 'Status' ? (body.reason ?? body.status) : body.kind}`;
