// Gives each LoadBalancer Service an address from 198.18.0.0/15, which is reserved for tests.
import type { Service } from '../../../model/schema/types/core-v1.ts';
import { Actor } from '../actor.ts';
import type { World } from '../world.ts';
import { SERVICES } from './endpoints.ts';

export function assignLoadBalancers(world: World): void {
  const actor = new Actor(world, 'service-controller');
  const taken = new Set<string | undefined>();
  let count = 0;

  function unusedAddress(): string {
    for (;;) {
      const address = `198.${18 + (++count >> 16)}.${(count >> 8) & 255}.${count & 255}`;
      if (!taken.has(address)) return address;
    }
  }

  world.follow<Service>(SERVICES, (_current, _previous, { status }) => taken.add(status.loadBalancer.ingress?.[0]?.ip));
  world.control<Service>('load-balancer', SERVICES, async (service) => {
    const { spec, status } = service;
    // One that names a class is for that class's own controller.
    if (spec.type !== 'LoadBalancer' || spec.loadBalancerClass || status.loadBalancer.ingress) return undefined;
    return void (await actor.setStatus(SERVICES, service, {
      ...status,
      loadBalancer: { ingress: [{ ip: spec.loadBalancerIP ?? unusedAddress() }] },
    }));
  });
}
