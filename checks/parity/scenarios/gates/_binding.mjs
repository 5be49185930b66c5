// Nodes with topology labels, and pods to bind to them.
import { given, pod, within } from '../kinds/_objects.mjs';
import { switches } from './_gates.mjs';

export const flags = switches({
  on: 'PodTopologyLabelsAdmission ClearingNominatedNodeNameAfterBinding NominatedNodeNameForExpectation',
});
export const ZONE = 'topology.kubernetes.io/zone';
export const REGION = 'topology.kubernetes.io/region';
export const labels = { pick: ({ metadata }) => ({ labels: metadata.labels, annotations: metadata.annotations }) };

/** Creates a Node, by default under the case's name, and waits until its topology reaches pods. */
export async function node(t, nodeLabels, name = t.ns) {
  await given(t, '/api/v1/nodes', { metadata: { name, labels: nodeLabels } });
  const isKnown = async () =>
    (await t.quietly.post(`${within(t, 'pods')}?dryRun=All`, pod('probe', { nodeName: name }))).body.metadata.labels;
  await t.eventually('a pod on the node gets its topology', isKnown);
}

export const bind = (t, path, target = { kind: 'Node', name: t.ns }, metadata) =>
  t.post(`${path}/binding`, { metadata: { name: path.split('/').at(-1), ...metadata }, target });
