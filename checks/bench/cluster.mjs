// Prepares a fresh server for a workload, and owns the connections to it.
import { connect } from '../harness/client.mjs';
import { CRDS, collectionOf, NAMESPACE, PODS, pod, podName } from './fixtures.mjs';
import { drive, expectStatus, range } from './load.mjs';
import { until } from './waiting.mjs';
import { prepare, Wire } from './wire.mjs';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const ACCOUNTS = `/api/v1/namespaces/${NAMESPACE}/serviceaccounts`;
const WRITER_RULES = [
  {
    apiGroups: ['*'],
    resources: ['*'],
    verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'],
  },
];

export const isEstablished = (crd) =>
  crd.status?.conditions?.some(({ type, status }) => type === 'Established' && status === 'True');

export class Cluster {
  /** The identity that makes the load: a service account, so that RBAC and flow control apply as for an operator. */
  operator;
  #connections = [];
  #admin;

  constructor(server) {
    this.server = server;
  }

  async setUp() {
    await this.call('POST', '/api/v1/namespaces', { metadata: { name: NAMESPACE } });
    for (const name of ['default', 'operator']) await this.call('POST', ACCOUNTS, { metadata: { name } });
    const { status } = await this.call('POST', `${ACCOUNTS}/operator/token`, { spec: { expirationSeconds: 86_400 } });
    this.operator = { token: status.token };
    await this.grant(this.operator, { kind: 'ServiceAccount', namespace: NAMESPACE, name: 'operator' }, WRITER_RULES);
  }

  /** Binds `rules`, which must allow listing pods, to `subject`, and waits until they work for `identity`. */
  async grant(identity, subject, rules) {
    const metadata = { name: `bench-${subject.name}` };
    await this.call('POST', `${RBAC}/clusterroles`, { metadata, rules });
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: metadata.name };
    await this.call('POST', `${RBAC}/clusterrolebindings`, { metadata, roleRef, subjects: [subject] });
    const client = this.client(identity);
    await until(`${subject.name} may list pods`, async () => expectStatus(await client.request('GET', `${PODS}?limit=1`), 200));
    client.close();
  }

  /** An untimed request as the administrator that must succeed. Resolves to the reply's body. */
  async call(method, path, body, headers) {
    // Both servers close a connection that has been idle for 90 s.
    if (!this.#admin || this.#admin.isClosed()) this.#admin = this.client(this.server.pki.admin);
    const reply = await this.#admin.request(method, path, { body, headers, timeoutMs: 120_000 });
    return expectStatus(Object.assign(reply, { title: `${method} ${path}` }), 200, 201).body;
  }

  /** A general client, as in checks/harness/client.mjs. */
  client(identity = this.operator) {
    return this.own(connect(this.server, identity));
  }

  /** Connections for making load. */
  async wires(count, identity = this.operator) {
    const wires = [];
    await drive({ clients: 16, count }, async () => wires.push(this.own(await Wire.open(this.server, identity))));
    return wires;
  }

  /** Has `disconnect` close `connection` too. */
  own(connection) {
    this.#connections.push(connection);
    return connection;
  }

  /** Closes every connection. `call` opens a new one, so do this when the server restarts. */
  disconnect() {
    for (const connection of this.#connections.splice(0)) connection.close();
  }

  /** Sends `request(index)` for each index below `count`, untimed, and expects each to create something. */
  async store(count, request) {
    const wires = await this.wires(4);
    await drive({ clients: 32, count }, async (index, client) =>
      expectStatus(await wires[client % wires.length].send(request(index)), 201),
    );
    for (const wire of wires) wire.close();
  }

  /** Stores pods, dealt in turn to `nodes` nodes and `apps` values of the label `app`. Resolves to their names. */
  async storePods(count, { nodes = 100, apps = 100 } = {}) {
    await this.store(count, (index) =>
      prepare('POST', PODS, { body: pod({ name: podName(index), node: index % nodes, app: index % apps }) }),
    );
    return range(count).map(podName);
  }

  /** Installs a CRD and resolves to the path of its collection once that is served. */
  async install(crd) {
    await this.call('POST', CRDS, crd);
    await until(`${crd.metadata.name} is established`, async () =>
      isEstablished(await this.call('GET', `${CRDS}/${crd.metadata.name}`)),
    );
    await until(`${crd.metadata.name} is served`, () => this.call('GET', collectionOf(crd)));
    return collectionOf(crd);
  }

  /** Every object of a collection, read in pages. */
  async *objects(path, headers) {
    let token = '';
    do {
      const page = await this.call('GET', `${path}?limit=2000&continue=${encodeURIComponent(token)}`, undefined, headers);
      yield* page.items;
      token = page.metadata.continue;
    } while (token);
  }

  async count(path) {
    let count = 0;
    for await (const _ of this.objects(path, {
      accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json',
    }))
      count++;
    return count;
  }
}
