// Gates that are on by default, switched off: their fields are dropped or refused, and their endpoints go.
import { given, givenPod, job, pod, service, spec, status, within, workload } from '../kinds/_objects.mjs';
import { container, template } from '../kinds/_samples/_parts.mjs';
import { resourceList } from './_discovery.mjs';

export { release } from './_gates.mjs';
export { flags } from './_switched-off.mjs';
export const concurrency = 4;

const offer = (t, podSpec) =>
  t.post(`${within(t, 'pods')}?dryRun=All`, pod('one', { automountServiceAccountToken: false, ...podSpec }), spec);
const offerClaim = (t, request) =>
  t.post(
    within(t, 'resourceclaims', 'resource.k8s.io/v1'),
    { metadata: { name: 'one' }, spec: { devices: { requests: [{ name: 'main', ...request }] } } },
    spec,
  );
const sized = (cpu) => ({ containers: [{ ...container, resources: { requests: { cpu } } }] });

export default {
  async 'WatchList: sendInitialEvents is refused'(t) {
    for (const send of [true, false])
      await t.get(
        `${within(t, 'configmaps')}?watch=1&timeoutSeconds=1&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan&sendInitialEvents=${send}`,
      );
  },

  async 'WatchList: a plain watch still begins with what exists'(t) {
    await given(t, within(t, 'configmaps'), { metadata: { name: 'one' } });
    t.record('the first event', await (await t.watch(`${within(t, 'configmaps')}?watch=1`)).next());
  },

  async 'InPlacePodVerticalScaling: the resize subresource is gone'(t) {
    await t.get('/api/v1', {
      pick: (body) =>
        Object.keys(resourceList.pick(body).resources)
          .filter((name) => name.startsWith('pods/'))
          .sort(),
    });
    const path = await givenPod(t, 'one', sized('1'));
    t.record('status', (await t.quietly.patch(`${path}/resize`, 'strategic', { spec: sized('2') })).status);
    await t.patch(path, 'strategic', { spec: sized('2') });
  },

  'InPlacePodVerticalScaling: resizePolicy is dropped': (t) =>
    offer(t, { containers: [{ ...container, resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'Bogus' }] }] }),

  async 'InPlacePodVerticalScaling: the resources in a container status are dropped'(t) {
    const containerStatuses = [
      {
        name: 'app',
        image: 'app',
        imageID: 'id',
        ready: true,
        restartCount: 0,
        resources: { requests: { cpu: '1' } },
        allocatedResources: { cpu: '1' },
      },
    ];
    await t.patch(`${await givenPod(t, 'one', sized('1'))}/status`, 'merge', { status: { containerStatuses } }, status);
  },

  'UserNamespacesSupport: hostUsers is dropped, and so forbids nothing': (t) => offer(t, { hostUsers: false, hostNetwork: true }),

  async 'UserNamespacesSupport: hostUsers is dropped from a template'(t) {
    await t.post(within(t, 'deployments', 'apps/v1'), workload('web', { template: template({ hostUsers: false }) }), {
      pick: (body) => body.spec.template,
    });
  },

  'ProcMountType: Unmasked becomes Default': (t) =>
    offer(t, { containers: [{ ...container, securityContext: { procMount: 'Unmasked' } }] }),
  'PodLevelResources: the resources of the pod are dropped': (t) =>
    offer(t, { resources: { limits: { cpu: '500m' } }, ...sized('1') }),
  'SupplementalGroupsPolicy: the policy is dropped': (t) =>
    offer(t, { securityContext: { supplementalGroupsPolicy: 'Strict', supplementalGroups: [7] } }),

  async 'PodObservedGenerationTracking: observedGeneration is dropped'(t) {
    await t.patch(
      `${await givenPod(t, 'one')}/status`,
      'merge',
      { status: { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'True', observedGeneration: 1 }] } },
      status,
    );
  },

  async 'JobManagedBy: managedBy is dropped'(t) {
    await t.post(within(t, 'jobs', 'batch/v1'), job('one', { managedBy: 'example.com/queue' }), {
      pick: (body) => ({ managedBy: body.spec.managedBy }),
    });
  },

  async 'PreferSameTrafficDistribution: only PreferClose is left'(t) {
    for (const trafficDistribution of ['PreferClose', 'PreferSameNode'])
      await t.post(`${within(t, 'services')}?dryRun=All`, service('one', { trafficDistribution }), {
        pick: (body) => body.spec.trafficDistribution,
      });
  },

  'DRAPrioritizedList: a request with only alternatives is left empty': (t) =>
    offerClaim(t, { firstAvailable: [{ name: 'one', deviceClassName: 'gpu' }] }),
  'DRAAdminAccess: adminAccess is dropped, and so needs no label': (t) =>
    offerClaim(t, { exactly: { deviceClassName: 'gpu', adminAccess: true } }),

  async 'the metrics say which gates are off'(t) {
    const value = (text, name) =>
      text.match(new RegExp(`^kubernetes_feature_enabled\\{name="${name}",stage="(\\w*)"\\} (\\d)`, 'm'))?.slice(1);
    await t.get('/metrics', {
      pick: (text) =>
        ['WatchList', 'UserNamespacesSupport', 'SELinuxChangePolicy', 'HostnameOverride'].map((name) => value(text, name)),
    });
  },
};
