// The test's side of a simulated cluster: `server.nodes` and `server.pods`.
import { ConfigurationError, messageOf } from '../../base/errors.ts';
import type { Simulation } from '../../features/simulation/index.ts';
import type { Behaviour, BehaviourRule } from '../../features/simulation/nodes/behaviour.ts';
import { parseLabelSelector, type Requirement, requirementsOf } from '../../model/selectors.ts';
import { aDuration, aName, anInteger, anObject, aString, asList, type Check, expecting, members, oneOrMany } from './checks.ts';
import type { Fault, Nodes, PodMatch, Pods } from './types.ts';

/** Each has a range of 256 pod addresses, from 10.244.0.0 up. */
export const MOST_NODES = 3000;

const aNode = members({
  name: aName,
  labels: anObject,
  taints: oneOrMany(members({ key: aName, value: aString, effect: aName }, ['key', 'effect'])),
  capacity: anObject,
});

export const nodesCheck: Check = (value, where) =>
  (Array.isArray(value) ? oneOrMany(aNode) : anInteger(0, MOST_NODES))(value, where);

const MATCH = {
  selector: expecting(
    'labels, or a selector such as "app=web"',
    (value) => typeof value === 'string' || (typeof value === 'object' && value !== null),
  ),
  namespace: aName,
  image: aName,
  container: aName,
};

function requirementsIn(selector: PodMatch['selector'], where: string): Requirement[] {
  try {
    return typeof selector === 'string' ? parseLabelSelector(selector) : requirementsOf({ matchLabels: selector });
  } catch (error) {
    throw new ConfigurationError(`${where}.selector: ${messageOf(error)}`);
  }
}

export function controlsOf(simulation: () => Simulation | undefined, settled: () => Promise<void>): { nodes: Nodes; pods: Pods } {
  function running(): Simulation {
    const found = simulation();
    if (!found)
      throw new ConfigurationError('this server has no simulated cluster: start it with the option nodes, such as { nodes: 3 }');
    return found;
  }

  function add(
    where: string,
    options: PodMatch & { times?: number },
    own: Record<string, Check>,
    needed: string[],
    behave: () => Behaviour,
  ): Fault {
    members({ ...MATCH, ...own }, needed)(options, where);
    const { namespace, image, container, times } = options;
    const rule: BehaviourRule = {
      selector: requirementsIn(options.selector, where),
      namespace,
      image,
      container,
      times,
      behaviour: behave(),
      hits: 0,
    };
    const { behaviours } = running();
    behaviours.add(rule);
    const remove = (): void => behaviours.remove(rule);
    return {
      get hits() {
        return rule.hits;
      },
      remove,
      [Symbol.dispose]: remove,
    };
  }

  async function setLost(name: string, isLost: boolean): Promise<void> {
    aName(name, 'the name of the node');
    await running().nodes.setLost(name, isLost);
    await settled();
  }

  const ending = { afterMilliseconds: aDuration, times: anInteger(1) };
  return {
    nodes: {
      async add(node = {}) {
        aNode(node, 'nodes.add');
        const name = await running().nodes.add(node);
        await settled();
        return name;
      },
      lose: (name) => setLost(name, true),
      recover: (name) => setLost(name, false),
    },
    pods: {
      crash: (options = {}) =>
        add('pods.crash', options, ending, [], () => ({ exitCode: 1, runMs: options.afterMilliseconds ?? 0 })),
      exit: (options) =>
        add('pods.exit', options, { ...ending, code: anInteger(0, 255) }, ['code'], () => ({
          exitCode: options.code,
          runMs: options.afterMilliseconds ?? 0,
        })),
      failPull: (options = {}) => add('pods.failPull', options, {}, [], () => ({ failsPull: true })),
      neverReady: (options = {}) => add('pods.neverReady', options, {}, [], () => ({ isNeverReady: true })),
      startSlowly: (options) =>
        add('pods.startSlowly', options, { milliseconds: aDuration }, ['milliseconds'], () => ({
          startMs: options.milliseconds,
        })),
      log: (options) =>
        add('pods.log', options, { lines: oneOrMany(aString) }, ['lines'], () => ({ logs: asList(options.lines) })),
      clear: () => running().behaviours.remove(),
    },
  };
}
