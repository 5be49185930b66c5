// The phases of kubeadm init that talk to the API, then kubeadm join. Each machine is a scratch folder, given as --rootfs.
import assert from 'node:assert/strict';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tool, writeKubeconfig } from '../harness/servers.mjs';
import { startComponents } from './support/components.mjs';
import { holds, names, object } from './support/objects.mjs';
import { eventually } from './support/programs.mjs';
import { startNode } from './support/simulated-node.mjs';

const TOKEN = 'abcdef.0123456789abcdef';
const KUBELET_HEALTH_PORT = 10248;
const CONTROL_PLANE_ROLE = 'node-role.kubernetes.io/control-plane';

const read = (path) => readFileSync(path, 'utf8');
const endpoint = (j) => `127.0.0.1:${j.server.port}`;
const configVersion = (j) => `kubeadm.k8s.io/${j.release === '1.29' ? 'v1beta3' : 'v1beta4'}`;
const registration = (name) => ({ name, criSocket: 'unix:///run/absent.sock' });
const kubeadm = (j) => j.command(tool('kubeadm', j.release));
const initPhase = (j, phase) => kubeadm(j)(`init phase ${phase} --config /kubeadm.yaml --rootfs ${j.path('first')}`);

function prepareMachine(j, machine, documents) {
  j.write(`${machine}/proc/net/route`, '');
  j.write(
    `${machine}/kubeadm.yaml`,
    documents.map((document) => JSON.stringify({ apiVersion: configVersion(j), ...document })).join('\n---\n'),
  );
}

function beginJoin(j, machine, token) {
  const publicKey = new X509Certificate(read(j.server.pki.ca.cert)).publicKey.export({ type: 'spki', format: 'der' });
  const caCertHashes = [`sha256:${createHash('sha256').update(publicKey).digest('hex')}`];
  const discovery = { bootstrapToken: { apiServerEndpoint: endpoint(j), token, caCertHashes } };
  prepareMachine(j, machine, [{ kind: 'JoinConfiguration', nodeRegistration: registration('node-2'), discovery }]);
  // The preflight phase inspects the machine, and this one is only a folder.
  return kubeadm(j).background(`join --config /kubeadm.yaml --skip-phases preflight --rootfs ${j.path(machine)}`);
}

/** Does a new kubelet's part: trades the bootstrap token for a node certificate. */
async function requestNodeCertificate(j, bootstrapConfig) {
  const asNewcomer = `--kubeconfig ${bootstrapConfig}`;
  const request = await j.command('openssl')(
    'req -new -newkey rsa:2048 -nodes -keyout node-2.key -subj /O=system:nodes/CN=system:node:node-2',
  );
  const spec = {
    request: btoa(request),
    signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
    usages: ['digital signature', 'client auth'],
  };
  await j.kubectl(`create -f - ${asNewcomer}`, {
    input: object('certificates.k8s.io/v1', 'CertificateSigningRequest', 'node-2', { spec }),
  });
  const issued = await eventually(
    'it is approved and signed',
    async () => (await j.get(`csr node-2 ${asNewcomer}`)).status.certificate ?? false,
  );
  return { cert: j.write('node-2.crt', atob(issued)), key: j.path('node-2.key') };
}

export default {
  async 'the controllers, the scheduler and the first node start'(j) {
    await startComponents(j);
    await startNode(j, 1);
  },

  async 'kubeconfig writes an admin.conf that has no rights yet'(j) {
    const kubernetesVersion = await kubeadm(j)('version -o short'); // fixed, so that kubeadm looks nothing up
    const localAPIEndpoint = { advertiseAddress: '192.0.2.1', bindPort: j.server.port };
    prepareMachine(j, 'first', [
      {
        kind: 'InitConfiguration',
        nodeRegistration: registration('node-1'),
        localAPIEndpoint,
        bootstrapTokens: [{ token: TOKEN }],
      },
      { kind: 'ClusterConfiguration', kubernetesVersion, controlPlaneEndpoint: endpoint(j) },
    ]);
    j.write('first/etc/kubernetes/pki/ca.crt', read(j.server.pki.ca.cert));
    j.write('first/etc/kubernetes/pki/ca.key', read(j.server.pki.ca.key));
    await initPhase(j, 'kubeconfig all');
    await j.kubectl.refused('get nodes --kubeconfig first/etc/kubernetes/admin.conf', /"kubernetes-admin" cannot list/);
  },

  async 'upload-config binds the administrators and stores the configuration'(j) {
    await initPhase(j, 'upload-config all');
    const [cluster, kubelet] = (
      await j.get('configmaps kubeadm-config kubelet-config -n kube-system --kubeconfig first/etc/kubernetes/admin.conf')
    ).items;
    assert.ok(cluster.data.ClusterConfiguration.includes(endpoint(j)));
    assert.match(kubelet.data.kubelet, /kind: KubeletConfiguration/);
  },

  async 'mark-control-plane labels and taints the node'(j) {
    await initPhase(j, 'mark-control-plane');
    assert.ok((await j.get('node node-1')).spec.taints.some(({ key }) => key === CONTROL_PLANE_ROLE));
    assert.match(await j.kubectl('get nodes'), /^node-1 +Ready +control-plane /m);
  },

  async 'bootstrap-token publishes a signed cluster-info that anyone may read'(j) {
    await initPhase(j, 'bootstrap-token');
    const anonymousGet = (url) => j.requestsAs({}).get(url); // the reference ends an anonymous connection after one request
    await eventually(
      'it is signed',
      async () => 'jws-kubeconfig-abcdef' in (await anonymousGet('/api/v1/namespaces/kube-public/configmaps/cluster-info')).data,
    );
    await assert.rejects(anonymousGet('/api/v1/namespaces/kube-system/configmaps/kubeadm-config'), { status: 403 });
  },

  async 'addon installs CoreDNS and kube-proxy, and may be run again'(j) {
    await initPhase(j, 'addon all');
    await j.kubectl('rollout status deployment/coredns daemonset/kube-proxy -n kube-system --timeout 180s');
    await initPhase(j, 'addon all');
    assert.equal((await j.get('service kube-dns -n kube-system')).spec.clusterIP, '10.96.0.10');
  },

  async 'token create, list and delete'(j) {
    const token = (line) => kubeadm(j)(`token ${line} --kubeconfig /etc/kubernetes/admin.conf --rootfs ${j.path('first')}`);
    const made = await token('create --ttl 1h');
    const whoami = () => j.requestsAs({ token: made }).post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
    assert.ok((await token('list')).includes(made));
    assert.equal(
      (await eventually('the token signs in', whoami)).status.userInfo.username,
      `system:bootstrap:${made.slice(0, 6)}`,
    );
    await token(`delete ${made}`);
    await eventually('the token is refused', () => assert.rejects(whoami(), { status: 401 }));
  },

  async 'join finds the cluster by token and fetches its configuration'(j) {
    const health = createServer((_request, response) => response.end('ok')).listen(KUBELET_HEALTH_PORT, '127.0.0.1');
    await once(health, 'listening');
    j.defer(() => health.close());
    const joining = beginJoin(j, 'second', TOKEN);
    j.kept.joining = joining;
    await eventually('the kubelet files are written', () =>
      assert.ok(existsSync(j.path('second/var/lib/kubelet/config.yaml')), joining.stderr),
    );
    assert.match(read(j.path('second/var/lib/kubelet/config.yaml')), /10\.96\.0\.10/);
  },

  async 'the certificate request of the new node is approved without a person'(j) {
    j.kept.credentials = await requestNodeCertificate(j, j.path('second/etc/kubernetes/bootstrap-kubelet.conf'));
    const request = await j.get('csr node-2');
    assert.equal(request.spec.username, 'system:bootstrap:abcdef');
    assert.ok(holds(request, 'Approved'));
  },

  async 'the new node registers, join ends, and kube-proxy lands on it'(j) {
    const { joining, credentials } = j.kept;
    j.kept.newcomer = await startNode(j, 2, credentials);
    const kubeconfig = writeKubeconfig(j.path('node-2.kubeconfig'), j.server, credentials);
    j.write('second/etc/kubernetes/kubelet.conf', await j.kubectl(`config view --flatten --kubeconfig ${kubeconfig}`));
    assert.match((await joining.ended).stdout, /This node has joined the cluster/, joining.stderr);
    await j.kubectl('wait daemonset/kube-proxy -n kube-system --for jsonpath={.status.numberReady}=2 --timeout 180s');
    assert.deepEqual(names((await j.get('nodes')).items), ['node-1', 'node-2']);
  },

  async 'the new node reads what its pods use, and nothing more'(j) {
    const { api } = j.kept.newcomer;
    await eventually('it reads the config map of kube-proxy', () =>
      api.get('/api/v1/namespaces/kube-system/configmaps/kube-proxy'),
    );
    await assert.rejects(api.get('/api/v1/namespaces/kube-system/secrets/bootstrap-token-abcdef'), { status: 403 });
    await assert.rejects(api.patch('/api/v1/nodes/node-1', { metadata: { labels: { taken: 'over' } } }), { status: 403 });
    await assert.rejects(api.patch('/api/v1/nodes/node-2', { metadata: { labels: { [CONTROL_PLANE_ROLE]: '' } } }), {
      status: 403,
    });
  },
};
