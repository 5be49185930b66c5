// A stand-in for a kubelet. It has a node's identity, so the Node authorizer and NodeRestriction judge all it does.
import { setTimeout as sleep } from 'node:timers/promises';
import { object } from './objects.mjs';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const CAPACITY = { cpu: '64', memory: '256Gi', 'ephemeral-storage': '1Ti', pods: '200' };
const RENEW_EVERY_MS = 10_000;
const LOST_RACE = [404, 409];

const now = () => new Date().toISOString().replace(/\.\d+/, '');
const microNow = () => new Date().toISOString().replace('Z', '000Z');

/** Pods that restart always run and are ready; the others succeed at once. */
function statusFor(pod, hostIP, podIP) {
  const isTask = pod.spec.restartPolicy !== 'Always';
  const state = isTask
    ? { terminated: { exitCode: 0, reason: 'Completed', startedAt: now(), finishedAt: now() } }
    : { running: { startedAt: now() } };
  return {
    phase: isTask ? 'Succeeded' : 'Running',
    hostIP,
    podIP,
    podIPs: [{ ip: podIP }],
    startTime: now(),
    conditions: ['ContainersReady', 'Ready'].map((type) => ({
      type,
      status: isTask ? 'False' : 'True',
      lastTransitionTime: now(),
    })),
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: image,
      ready: !isTask,
      restartCount: 0,
      state,
    })),
  };
}

/** Registers `node-<index>` and tends its pods until the journey ends. `errors` collects what the server refused. */
export async function startNode(j, index, credentials) {
  const name = `node-${index}`;
  const address = `192.0.2.${10 + index}`;
  const api = j.requestsAs(credentials ?? j.identity(`system:node:${name}`, ['system:nodes']));
  const node = { api, errors: [] };

  const metadata = { labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux' } };
  const { uid } = (await api.post('/api/v1/nodes', object('v1', 'Node', name, { metadata }))).metadata;
  await api.patch(`/api/v1/nodes/${name}/status`, {
    status: {
      capacity: CAPACITY,
      allocatable: CAPACITY,
      addresses: [{ type: 'InternalIP', address }],
      nodeInfo: { kubeletVersion: `v${j.release}.0`, operatingSystem: 'linux' },
      conditions: [{ type: 'Ready', status: 'True', reason: 'Simulated', lastHeartbeatTime: now(), lastTransitionTime: now() }],
    },
  });
  let lease = await api.post(
    LEASES,
    object('coordination.k8s.io/v1', 'Lease', name, {
      metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }] },
      spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: microNow() },
    }),
  );

  async function renewLease() {
    if (Date.now() - Date.parse(lease.spec.renewTime) < RENEW_EVERY_MS) return;
    lease = await api.put(`${LEASES}/${name}`, { ...lease, spec: { ...lease.spec, renewTime: microNow() } });
  }

  let podsStarted = 0;
  async function tend(pod) {
    const url = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}`;
    const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    if (deletionTimestamp) {
      if (deletionGracePeriodSeconds > 0) await api.delete(url, { gracePeriodSeconds: 0, preconditions: { uid } });
    } else if (pod.status.phase === 'Pending') {
      const podIP = pod.spec.hostNetwork ? address : `10.244.${index}.${(podsStarted++ % 250) + 2}`;
      await api.patch(`${url}/status`, { status: statusFor(pod, address, podIP) });
    }
  }

  let isRunning = true;
  const note = (error) => isRunning && !LOST_RACE.includes(error.status) && node.errors.push(error.message);
  async function run() {
    for (; isRunning; await sleep(400)) {
      await renewLease().catch(note);
      const pods = await api.list(`/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`).catch((error) => {
        note(error);
        return [];
      });
      for (const pod of pods) await tend(pod).catch(note);
    }
  }
  run();
  j.defer(() => (isRunning = false));
  return node;
}
