// Registers mutating admission policies that apply to one case's namespace, and waits until they are in force.
import { succeeded } from '../crd/_custom.mjs';
import { core, inNamespace, rule } from '../webhook/_admission.mjs';
import { applying } from './_beta-kinds.mjs';
import { switches } from './_gates.mjs';

export { applying, patching } from './_beta-kinds.mjs';
export const flags = switches({ on: 'MutatingAdmissionPolicy', apis: 'admissionregistration.k8s.io/v1beta1' });
export const POLICIES = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies';
export const BINDINGS = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicybindings';
export const BY_CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
export const data = { pick: (body) => body.data };

async function register(t, collection, name, spec) {
  succeeded(await t.quietly.post(collection, { metadata: { name }, spec }));
  t.defer(() => t.quietly.delete(`${collection}/${name}`));
}

async function pair(t, name, { rules = [rule(['configmaps'], ['CREATE', 'UPDATE'])], constraints, ...spec }, bindings) {
  await register(t, POLICIES, name, {
    reinvocationPolicy: 'Never',
    matchConstraints: { resourceRules: rules, ...constraints },
    ...spec,
  });
  for (const [index, { matchResources, ...binding }] of bindings.entries()) {
    await register(t, BINDINGS, `${name}-${index}`, {
      policyName: name,
      matchResources: { namespaceSelector: inNamespace(t), ...matchResources },
      ...binding,
    });
  }
}

const registered = new Map();

/** Registers a policy, by default about writes of ConfigMaps, with one binding for each further argument. Returns its name. */
export async function mutating(t, spec, ...bindings) {
  const key = `${t.server.port} ${t.ns}`;
  const name = `${t.ns}-${registered.set(key, (registered.get(key) ?? 0) + 1).get(key)}`;
  await pair(t, name, spec, bindings.length > 0 ? bindings : [{}]);

  // A later policy marks a LimitRange. Once it does, the earlier one is in force too.
  const labels = { probe: name };
  const marking = {
    rules: [rule(['limitranges'], ['CREATE'])],
    mutations: [applying('Object{metadata: Object.metadata{annotations: {"marked": "yes"}}}')],
  };
  await pair(t, `marker-${name}`, marking, [{ matchResources: { objectSelector: { matchLabels: labels } } }]);
  const isMarked = async () =>
    (await t.quietly.post(`${core(t, 'limitranges')}?dryRun=All`, { metadata: { name: 'probe', labels } })).body.metadata
      ?.annotations?.marked;
  await t.eventually('the policy is in force', isMarked, 30_000);
  return name;
}

export const seed = async (t, resource, body) => succeeded(await t.quietly.post(core(t, resource), body));

/** A dry-run create of a ConfigMap, which records the data that it ends up with. */
export const offer = (t, values, metadata, options) =>
  t.post(
    `${core(t, 'configmaps')}?dryRun=All`,
    { metadata: { name: 'one', ...metadata }, data: values },
    { ...data, ...options },
  );
