import { integer, list } from '../../config/flag.ts';
import { CONTROLLER_NAMES, type ControllerName, checkControllerName } from '../../features/controllers/index.ts';
import { MOST_NODES } from '../library/simulation.ts';

export const controllersFlag = list(['*'], 'The built-in controllers to run.');

export const nodesFlag = integer(0, 'Simulated nodes.', MOST_NODES);

export const CONTROLLERS_HELP = `  --nodes int          Simulates this many nodes, on which workloads get pods that run nothing
  --controllers names  The built-in controllers to run: * for all, NAME for one, -NAME for not that one (default *).
                       ${CONTROLLER_NAMES.slice(0, 4).join(', ')},
                       ${CONTROLLER_NAMES.slice(4).join(', ')}`;

/** The syntax is that of kube-controller-manager's flag. */
export function chosenControllers(items = controllersFlag.default): ControllerName[] {
  for (const item of items) if (item !== '*') checkControllerName('--controllers', item.replace(/^-/, ''));
  return CONTROLLER_NAMES.filter((name) => (items.includes('*') || items.includes(name)) && !items.includes(`-${name}`));
}
