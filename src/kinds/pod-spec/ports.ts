// The ports of a container, and those that it takes on its node.
import type { Container, ContainerPort, PodSpec } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { portNumber } from '../../model/validation/ip.ts';
import { isPortName, portName } from '../../model/validation/names.ts';
import { all, each, fields, oneOf } from '../../model/validation/rules.ts';

const port = fields<ContainerPort>({
  name: portName,
  containerPort: (field) => (field.value === 0 ? field.required() : portNumber(field)),
  hostPort: portNumber,
  protocol: oneOf('SCTP', 'TCP', 'UDP'),
});

const distinctNames: Rule<readonly ContainerPort[]> = (list) => {
  if (list.value.length < 2) return;
  const seen = new Set<string>();
  for (const item of list.items()) {
    const { name = '' } = item.value;
    if (seen.has(name) && isPortName(name)) item.at('name').duplicate();
    seen.add(name);
  }
};

export const ports: Rule<readonly ContainerPort[]> = all(each(port), distinctNames);

const takesHostPort = (container: Container): boolean => container.ports?.some(({ hostPort }) => hostPort) ?? false;

/** For containers that run at the same time. */
export const distinctHostPorts: Rule<readonly Container[]> = (containers) => {
  if (!containers.value.some(takesHostPort)) return;
  const taken = new Set<string>();
  for (const item of containers.items().flatMap((container) => container.at('ports').items())) {
    const { hostIP = '', protocol, hostPort } = item.value;
    const address = `${protocol}/${hostIP}/${hostPort}`;
    if (hostPort && taken.has(address)) item.child('hostPort', address).duplicate();
    taken.add(address);
  }
};

/** A template may leave `hostPort` out. A Pod has had it filled in. */
export const hostNetworkPorts: Rule<PodSpec> = (spec) => {
  if (!spec.value.hostNetwork) return;
  for (const container of spec.at('containers').items())
    for (const item of container.at('ports').items())
      if (item.value.hostPort && item.value.hostPort !== item.value.containerPort)
        item.at('hostPort').invalid('must equal containerPort when hostNetwork is true');
};
