// A real kubelet joins and runs real containers, which kubectl reaches through the server.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { startComponents } from './support/components.mjs';
import { holds, object } from './support/objects.mjs';
import { eventually } from './support/programs.mjs';
import { IMAGE, lackingForContainers, NODE, startRealNode } from './support/real-node.mjs';

export const lacking = lackingForContainers;

const PODS = '/api/v1/namespaces/default/pods';
const WEB_PORT = 8080;
const SPDY = { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: 'false', KUBECTL_PORT_FORWARD_WEBSOCKETS: 'false' };
const WEBSOCKET = { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: 'true', KUBECTL_PORT_FORWARD_WEBSOCKETS: 'true' };

function pod(name, script, { container, ...spec } = {}) {
  const containers = [{ name: 'main', image: IMAGE, imagePullPolicy: 'Never', command: ['sh', '-c', script], ...container }];
  return object('v1', 'Pod', name, { spec: { hostNetwork: true, terminationGracePeriodSeconds: 1, containers, ...spec } });
}

/** Waits until the pod is ready; if it never is, the error holds its status and the end of the kubelet's log. */
function becomesReady(j, name) {
  return eventually(`${name} is ready`, async () => {
    const found = await j.api.get(`${PODS}/${name}`);
    assert.ok(holds(found, 'Ready'), `${JSON.stringify(found.status)}\n${j.kept.kubelet.log().slice(-2000)}`);
    return found;
  });
}

function streamingSteps(protocol, env) {
  return {
    async [`exec over ${protocol} carries input, both outputs and the exit code`](j) {
      const result = await j.kubectl.outcome(`exec -i web -- sh -c 'tr a-z A-Z; echo grumble >&2; exit 7'`, {
        input: 'quiet words',
        env,
      });
      assert.deepEqual([result.stdout, result.code], ['QUIET WORDS', 7], result.stderr);
      assert.match(result.stderr, /^grumble/);
    },

    async [`port-forward over ${protocol} reaches a port of the pod`](j) {
      const forward = j.kubectl.background(`port-forward pod/web :${WEB_PORT}`, { env });
      const port = await eventually(
        'kubectl listens',
        () => /from 127.0.0.1:(\d+)/.exec(forward.stdout)?.[1] ?? assert.fail(forward.stderr),
      );
      const page = async () => (await fetch(`http://127.0.0.1:${port}/index.html`)).text();
      assert.deepEqual(await Promise.all([page(), page(), page()]), Array(3).fill('first page'));
      await forward.stop();
    },
  };
}

export default {
  async 'the controllers and the scheduler start'(j) {
    await startComponents(j);
  },

  async 'the kubelet trades a bootstrap token for a certificate and registers'(j) {
    const stringData = { 'token-id': 'abcdef', 'token-secret': '0123456789abcdef', 'usage-bootstrap-authentication': 'true' };
    await j.apply(
      object('v1', 'Secret', 'bootstrap-token-abcdef', { type: 'bootstrap.kubernetes.io/token', stringData }),
      '-n kube-system',
    );
    for (const role of ['system:node-bootstrapper', 'system:certificates.k8s.io:certificatesigningrequests:nodeclient']) {
      await j.kubectl(`create clusterrolebinding joining:${role} --clusterrole ${role} --group system:bootstrappers`);
    }
    const kubelet = startRealNode(j, 'abcdef.0123456789abcdef');
    j.kept.kubelet = kubelet;
    await eventually('the node exists', async () =>
      assert.ok(!(await j.api.isGone(`/api/v1/nodes/${NODE}`)), kubelet.log().slice(-3000)),
    );
    assert.match(await j.kubectl('get csr'), /system:bootstrap:abcdef .*Approved,Issued/);
  },

  async 'the node becomes Ready and renews its lease'(j) {
    await j.kubectl(`wait node/${NODE} --for condition=Ready --timeout 120s`);
    const renewTime = async () =>
      (await j.api.get(`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${NODE}`)).spec.renewTime;
    const first = await eventually('it has a lease', renewTime);
    await eventually('the lease is renewed', async () => (await renewTime()) !== first);
  },

  async 'a static pod gets a mirror pod, which goes with its file'(j) {
    const file = j.write('node/manifests/static.json', pod('static', 'sleep 86400'));
    const { metadata } = await becomesReady(j, `static-${NODE}`);
    assert.deepEqual([metadata.ownerReferences[0].kind, 'kubernetes.io/config.mirror' in metadata.annotations], ['Node', true]);
    rmSync(file);
    await eventually('the mirror pod is gone', () => j.api.isGone(`${PODS}/static-${NODE}`));
  },

  async 'a scheduled pod runs with a config map and a secret'(j) {
    await j.kubectl(`create configmap site --from-literal 'index.html=first page'`);
    await j.kubectl('create secret generic login --from-literal WORD=sesame');
    await j.apply(
      pod('web', `echo "the word is $WORD"; echo serving; exec httpd -f -vv -p ${WEB_PORT} -h /site`, {
        container: {
          envFrom: [{ secretRef: { name: 'login' } }],
          volumeMounts: [{ name: 'site', mountPath: '/site' }],
          ports: [{ containerPort: WEB_PORT }],
          readinessProbe: { tcpSocket: { port: WEB_PORT }, periodSeconds: 1 },
        },
        volumes: [{ name: 'site', configMap: { name: 'site' } }],
      }),
    );
    await becomesReady(j, 'web');
  },

  async 'logs prints, limits and follows'(j) {
    assert.match(await j.kubectl('logs web'), /^the word is sesame\nserving/);
    assert.match(await j.kubectl('logs web --timestamps --limit-bytes 50'), /^20\d\d-\S+ the word[^\n]*$/);
    const follow = j.kubectl.background('logs web -f');
    await eventually('it starts', () => assert.match(follow.stdout + follow.stderr, /serving/));
    await fetch(`http://127.0.0.1:${WEB_PORT}/followed`);
    await eventually('a new line arrives', () => assert.match(follow.stdout + follow.stderr, /followed/));
    await follow.stop();
  },

  ...streamingSteps('WebSocket', WEBSOCKET),
  ...streamingSteps('SPDY', SPDY),

  async 'cp copies a large file in and out'(j) {
    const bytes = randomBytes(3_000_000);
    writeFileSync(j.path('sent.bin'), bytes);
    await j.kubectl('cp sent.bin web:/tmp/copy.bin');
    await j.kubectl('cp web:/tmp/copy.bin received.bin');
    assert.ok(bytes.equals(readFileSync(j.path('received.bin'))), 'the copy differs');
  },

  async 'attach talks to the main process, and its end shows in the status'(j) {
    await j.apply(
      pod('asker', 'read name; echo "hello $name"', { restartPolicy: 'Never', container: { stdin: true, stdinOnce: true } }),
    );
    await becomesReady(j, 'asker');
    assert.match(await j.kubectl('attach -i asker', { input: 'world\n' }), /hello world/);
    await eventually('it has completed', async () => assert.match(await j.kubectl('get pod asker'), /^asker +0\/1 +Completed /m));
  },

  async 'debug adds an ephemeral container'(j) {
    await j.kubectl(`debug web --container probe --image ${IMAGE} --image-pull-policy Never --profile baseline -- echo probed`);
    await eventually('it has run', async () => assert.equal(await j.kubectl('logs web -c probe'), 'probed'));
  },

  async 'the node proxy reaches the kubelet'(j) {
    assert.equal(await j.kubectl(`get --raw /api/v1/nodes/${NODE}/proxy/healthz`), 'ok');
  },

  async 'a changed config map reaches the running pod'(j) {
    await j.kubectl(`patch configmap site -p '{"data":{"index.html":"second page"}}'`);
    await eventually('the file changes', async () =>
      assert.equal(await j.kubectl('exec web -- cat /site/index.html'), 'second page'),
    );
  },

  async 'the token in the pod names the pod, and dies when the kubelet has removed it'(j) {
    const token = await j.kubectl('exec web -- cat /var/run/secrets/kubernetes.io/serviceaccount/token');
    const whoami = () => j.requestsAs({ token }).post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
    const { username, extra } = (await whoami()).status.userInfo;
    assert.deepEqual(
      [username, extra['authentication.kubernetes.io/pod-name']],
      ['system:serviceaccount:default:default', ['web']],
    );
    await j.kubectl('delete pods --all --timeout 120s');
    await eventually('the token is refused', () => assert.rejects(whoami(), { status: 401 }));
  },
};
