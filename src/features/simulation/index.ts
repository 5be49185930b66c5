// A cluster whose nodes are simulated and whose pods run nothing. It is loaded only when nodes are asked for.
import type { Core } from '../../rest/core.ts';
import { keepDisruptionBudgets } from './around/disruption.ts';
import { keepEndpoints } from './around/endpoints.ts';
import { assignLoadBalancers } from './around/load-balancers.ts';
import { bindClaims, provisionVolumes } from './around/volumes.ts';
import { type BehaviourRule, Behaviours } from './nodes/behaviour.ts';
import { runPods } from './nodes/kubelet.ts';
import { superviseNodes } from './nodes/lifecycle.ts';
import { kubeletOf, NODES, type NodeSettings, Nodes, refuseRealNodes } from './nodes/registration.ts';
import { answerStreams } from './nodes/streams.ts';
import { schedulePods } from './placement/scheduler.ts';
import { keepCronJobs } from './workloads/cron-job.ts';
import { keepDaemonSets } from './workloads/daemon-set.ts';
import { keepDeployments } from './workloads/deployment.ts';
import { keepJobs } from './workloads/job.ts';
import { keepReplicaSets } from './workloads/replica-set.ts';
import { keepStatefulSets } from './workloads/stateful-set.ts';
import { World } from './world.ts';

/** What kube-controller-manager would do. */
const WORKLOAD_CONTROLLERS = [
  ...[keepDeployments, keepReplicaSets, keepStatefulSets, keepDaemonSets, keepJobs, keepCronJobs],
  ...[superviseNodes, keepEndpoints, keepDisruptionBudgets, bindClaims],
];

export interface SimulationSettings {
  /** Those that exist already are left as they are. */
  readonly nodes: number | readonly NodeSettings[];
  readonly controllers: readonly string[];
  readonly rules?: readonly BehaviourRule[] | undefined;
}

export interface Simulation {
  readonly world: World;
  readonly nodes: Nodes;
  readonly behaviours: Behaviours;
}

/** Throws a ConfigurationError, before it writes anything, if the store has nodes that are not simulated. */
export async function startSimulation(
  core: Core,
  { nodes: wanted, controllers, rules = [] }: SimulationSettings,
): Promise<Simulation> {
  const world = new World(core);
  refuseRealNodes(world);
  const [nodes, behaviours] = [new Nodes(world), new Behaviours(rules)];
  runPods(world, behaviours);
  answerStreams(world, behaviours);
  assignLoadBalancers(world);
  if (controllers.includes('workloads')) for (const start of WORKLOAD_CONTROLLERS) start(world);
  if (controllers.includes('scheduler')) schedulePods(world);

  const list: readonly NodeSettings[] = typeof wanted === 'number' ? Array(wanted).fill({}) : wanted;
  const named = list.map((node, at) => ({ ...node, name: node.name ?? `node-${at + 1}` }));
  const missing = named.filter(({ name }) => !world.get(NODES, '', name));
  await Promise.all([kubeletOf(world).each(missing, (node) => nodes.add(node)), provisionVolumes(world)]);
  return { world, nodes, behaviours };
}
