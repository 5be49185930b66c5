// `pinnace exec -- COMMAND`: a throwaway server for as long as a command runs.

import { ConfigurationError } from '../../../base/errors.ts';
import { repeated, toggle } from '../../../config/flag.ts';
import { serverFlags } from '../../../config/flags.ts';
import { CONTROLLER_NAMES } from '../../../features/controllers/index.ts';
import { startServer } from '../../index.ts';
import type { WebhookRoute } from '../../library/types.ts';
import { parseArguments } from '../arguments.ts';
import { CONTROLLERS_HELP, chosenControllers, controllersFlag, nodesFlag } from '../controllers-flag.ts';
import { runGuarded } from '../guarded-command.ts';
import { wantsHelp } from '../help.ts';

const HELP = `Usage: pinnace exec [flags] -- COMMAND [ARGUMENT...]

Starts a server with its objects in memory, runs the command with KUBECONFIG set to an administrator's kubeconfig, and
exits with the command's code. Nothing is left behind.

  --crds path          A file or folder whose CustomResourceDefinitions are loaded first. May be repeated.
  --manifests path     A file or folder of objects to load first. May be repeated.
  --webhooks origin    Sends the calls of all webhooks to this machine, such as https://127.0.0.1:9443
${CONTROLLERS_HELP}
  --log                Writes the server's log to standard error

Every other flag in "pinnace help flags" works too.`;

const ownFlags = {
  crds: repeated(''),
  manifests: repeated(''),
  webhooks: repeated(''),
  controllers: controllersFlag,
  nodes: nodesFlag,
  log: toggle(false, ''),
};
/** The library reads the server's flags from their text, so here they are only gathered. */
const gathered = Object.fromEntries(
  Object.entries(serverFlags).map(([name, flag]) => [name, { ...flag, parse: repeated('').parse }]),
);

function routeTo(origin: string): WebhookRoute {
  const [, secure, port] = /^http(s?):\/\/(?:127\.0\.0\.1|localhost):(\d+)\/?$/.exec(origin) ?? [];
  if (!port) throw new ConfigurationError(`--webhooks must be like https://127.0.0.1:9443, not ${JSON.stringify(origin)}`);
  return { port: Number(port), tls: secure === 's' };
}

export async function run(args: readonly string[]): Promise<void> {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const [command, ...commandArgs] = args.slice(end + 1);
  if (wantsHelp(args.slice(0, end))) return console.log(HELP);
  if (!command) throw new ConfigurationError('give the command after "--", as in: pinnace exec -- go test ./...');
  const { given, operands } = parseArguments({ ...gathered, ...ownFlags }, args.slice(0, end));
  if (operands.length > 0) throw new ConfigurationError(`only flags go before "--", not ${JSON.stringify(operands[0])}`);

  const { crds, manifests, webhooks, controllers, nodes, log, ...flags } = given;
  const chosen = chosenControllers(controllers);
  const server = await startServer({
    crds,
    manifests,
    nodes,
    flags,
    webhooks: webhooks?.slice(-1).map(routeTo),
    controllers: Object.fromEntries(CONTROLLER_NAMES.map((name) => [name, chosen.includes(name)])),
    log: log ? console.error : undefined,
  });
  const code = await runGuarded(command, commandArgs, JSON.stringify(server.kubeconfig, undefined, 2)).finally(() =>
    server.stop(),
  );
  process.exit(code);
}
