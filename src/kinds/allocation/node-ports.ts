// Which node ports a write of a Service has to take.
import { unclassified } from '../../base/errors.ts';
import type { ServicePort, ServiceSpec } from '../../model/schema/types/core-v1.ts';
import { mayHaveNodePorts, needsHealthCheck, nodePortsOf, wantsNodePorts } from '../core/service/traits.ts';

interface PortNeed {
  /** Undefined when any will do. */
  readonly wanted: number | undefined;
  /** The place in `spec.ports` of the first port that needs it. The health check has none. */
  readonly position?: number;
  /** The ports that are to get it. */
  readonly ports: ServicePort[];
}

/** Ports with one number, as for TCP and UDP, share a node port unless they name different ones. */
function needsOfNew(spec: ServiceSpec): PortNeed[] {
  const { ports = [] } = spec;
  const firstNamed = new Map(
    ports
      .filter(({ nodePort }) => nodePort)
      .reverse()
      .map(({ port, nodePort }) => [port, nodePort]),
  );
  const shared = new Map<number, PortNeed>();
  const needs: PortNeed[] = [];
  for (const [position, port] of ports.entries()) {
    if (!port.nodePort && !wantsNodePorts(spec)) continue;
    const earlier = shared.get(port.port);
    if (earlier && (!port.nodePort || port.nodePort === earlier.wanted)) {
      earlier.ports.push(port);
      continue;
    }
    const need = { wanted: port.nodePort || firstNamed.get(port.port), position, ports: [port] };
    needs.push(need);
    if (!earlier) shared.set(port.port, need);
  }
  return needs;
}

function needsOfUpdate(spec: ServiceSpec, old: ServiceSpec): PortNeed[] {
  const held = new Set(nodePortsOf(old));
  const seen = new Set<string>();
  const needs: PortNeed[] = [];
  for (const [position, port] of spec.ports?.entries() ?? []) {
    const { nodePort, protocol } = port;
    if (nodePort ? !held.has(nodePort) : wantsNodePorts(spec)) needs.push({ wanted: nodePort, position, ports: [port] });
    if (!nodePort) continue;
    if (seen.has(`${nodePort}/${protocol}`)) throw unclassified(`duplicate nodePort: two ${protocol} ports name ${nodePort}`);
    seen.add(`${nodePort}/${protocol}`);
    held.add(nodePort);
  }
  return needs;
}

export function nodePortNeeds(spec: ServiceSpec, old: ServiceSpec | undefined): PortNeed[] {
  if (!mayHaveNodePorts(spec)) return [];
  const needs = old ? needsOfUpdate(spec, old) : needsOfNew(spec);
  if (needsHealthCheck(spec) && !(old && needsHealthCheck(old))) needs.push({ wanted: spec.healthCheckNodePort, ports: [] });
  return needs;
}
