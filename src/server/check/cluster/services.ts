// What a dry run lets through and a real create does not: a node port out of range, or one that another Service has.
import { nodePortRange } from '../../../kinds/allocation/ranges.ts';
import type { Core } from '../../../rest/core.ts';
import { error, type Remark } from '../finding.ts';
import { type Manifest, whereIs } from '../input/manifests.ts';
import { memberOf } from '../locate.ts';

export class ServiceClaims {
  readonly #range: { readonly first: number; readonly last: number };
  readonly #holders = new Map<string | number, Manifest>();

  constructor({ flags }: Core) {
    this.#range = nodePortRange(flags);
  }

  /** Only what the manifest itself asks for counts, since a cluster picks the rest from what is free. */
  claim(manifest: Manifest): Remark[] {
    const { spec } = manifest.object;
    const { first, last } = this.#range;
    const ports = memberOf(spec, 'ports');
    const hasNodePorts = /^(NodePort|LoadBalancer)$/.test(String(memberOf(spec, 'type')));
    const nodePorts = (hasNodePorts && Array.isArray(ports) ? ports : []).map(
      (port, at) => [`spec.ports[${at}].nodePort`, memberOf(port, 'nodePort')] as const,
    );
    const others = ['healthCheckNodePort', 'clusterIP'].map((name) => [`spec.${name}`, memberOf(spec, name)] as const);
    return [...nodePorts, ...others].flatMap(([field, value]) => {
      const isClaim =
        field === 'spec.clusterIP' ? typeof value === 'string' && /[.:]/.test(value) : typeof value === 'number' && value;
      if (!isClaim) return [];
      const shown = `Invalid value: ${JSON.stringify(value)}`;
      if (typeof value === 'number' && (value < first || value > last))
        return error(`${shown}: must be in the cluster's --service-node-port-range, ${first}-${last}`, field);
      const holder = this.#holders.get(value as string | number) ?? manifest;
      this.#holders.set(value as string | number, holder);
      return holder === manifest ? [] : error(`${shown}: the Service at ${whereIs(holder)} has it already`, field);
    });
  }
}
