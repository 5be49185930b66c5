// Reduces discovery documents to what does not depend on the order of resources and verbs.
import { AS_DISCOVERY } from '../crd/_custom.mjs';

const keyedBy = (key, list = []) =>
  Object.fromEntries(list.map(({ verbs, ...item }) => [item[key], { ...item, verbs: verbs.toSorted() }]));

export const resourceList = { pick: ({ resources, ...rest }) => ({ ...rest, resources: keyedBy('name', resources) }) };
export const groupVersions = {
  pick: ({ groups }) =>
    groups.map(({ preferredVersion, versions }) =>
      [preferredVersion.groupVersion, ...versions.map(({ version }) => version)].join(' '),
    ),
};

export const aggregated = (group) => ({
  send: AS_DISCOVERY,
  pick: ({ items }) =>
    items
      .find(({ metadata }) => metadata.name === group)
      ?.versions.map(({ resources, ...version }) => ({
        ...version,
        resources: keyedBy(
          'resource',
          resources.map(({ subresources, ...resource }) => ({ ...resource, subresources: keyedBy('subresource', subresources) })),
        ),
      })) ?? 'no such group',
});
