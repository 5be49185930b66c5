// What a pod's status says of its devices.

import type {
  Container,
  ContainerStatus,
  PodExtendedResourceClaimStatus,
  PodSpec,
  ResourceHealth,
} from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { distinctBy } from '../../model/validation/lists.ts';
import { dnsLabel, dnsSubdomain } from '../../model/validation/names.ts';
import { each, fields, oneOf, orZero, required } from '../../model/validation/rules.ts';
import { startedContainers } from '../pod-spec/container-lists.ts';

const health = each(fields<ResourceHealth>({ health: orZero('', oneOf('Healthy', 'Unhealthy', 'Unknown')) }));

/** A claim is named as `claim:NAME` or `claim:NAME/REQUEST`. */
function resourceNamesOf({ resources: { requests, claims = [] } }: Container): Set<string> {
  const claimed = claims.map(({ name, request }) => (request ? `claim:${name}/${request}` : `claim:${name}`));
  return new Set([...Object.keys(requests ?? {}), ...claimed]);
}

/** `containers` is undefined for an ephemeral container, which has no devices. */
export function checkDeviceHealth(status: Field<ContainerStatus>, containers: ReadonlyMap<string, Container> | undefined): void {
  const list = status.at('allocatedResourcesStatus');
  if (!containers) return void list.forbidden('an ephemeral container cannot have this');
  const container = containers.get(status.value.name);
  const names = container && resourceNamesOf(container);
  for (const resource of list.items()) {
    if (names?.has(resource.value.name) === false)
      resource.at('name').invalid("must name one of the container's resources or claims");
    resource.at('resources').check(health, distinctBy('resourceID'));
  }
}

export function checkExtendedClaim(status: Field<PodExtendedResourceClaimStatus | undefined>, spec: PodSpec): void {
  if (!status.value) return;
  const containers = new Map(startedContainers(spec).map((container) => [container.name, container]));
  const mappings = status.at('requestMappings');
  if (!mappings.value?.length) mappings.required('must have at least one mapping');
  const seen = new Set<string>();
  for (const mapping of mappings.items()) {
    const { containerName, resourceName } = mapping.value;
    const container = containers.get(containerName);
    if (!container) mapping.at('containerName').invalid('must name a container of the pod');
    else if (!Object.hasOwn(container.resources.requests ?? {}, resourceName))
      mapping.at('resourceName').invalid('must name a resource that the container requests');
    status.child('requestName', mapping.value.requestName).check(dnsLabel);
    const key = `${containerName} ${resourceName}`;
    if (seen.has(key)) for (const name of ['containerName', 'resourceName'] as const) mapping.at(name).duplicate();
    seen.add(key);
  }
  status.at('resourceClaimName').check(required(dnsSubdomain));
}
