// `pinnace up`: a server on this machine that needs no flags.

import { resolve } from 'node:path';
import { ConfigurationError } from '../../../base/errors.ts';
import { systemClock } from '../../../base/runtime/clock.ts';
import { type Flags, resolveFlags, serverFlags } from '../../../config/flags.ts';
import { startControllers } from '../../../features/controllers/index.ts';
import { runServer } from '../../server.ts';
import { parseArguments } from '../arguments.ts';
import { CONTROLLERS_HELP, chosenControllers, controllersFlag, nodesFlag } from '../controllers-flag.ts';
import { wantsHelp } from '../help.ts';
import { runUntilSignalled } from '../lifetime.ts';
import { LocalCredentials } from '../local-credentials.ts';
import { defaultFolder } from '../local-folder.ts';
import { commandLogger } from '../source-names.ts';

const HELP = `Usage: pinnace up [flags]

Runs a server on this machine. Its data, certificates and an administrator's kubeconfig are kept in one folder, and
found there the next time.

  --data-dir path      The folder (default $XDG_DATA_HOME/pinnace, or ~/.local/share/pinnace)
  --secure-port int    The port (default 6443; 0 picks a free one)
  --bind-address ip    The address (default 127.0.0.1)
${CONTROLLERS_HELP}

Every other flag in "pinnace help flags" works too.`;

const shellWord = (text: string): string => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(HELP);
  const parsed = parseArguments({ ...serverFlags, controllers: controllersFlag, nodes: nodesFlag }, args);
  const { controllers, nodes, ...given }: Partial<Flags> & { controllers?: readonly string[]; nodes?: number } = parsed.given;
  const [stray] = parsed.operands;
  if (stray !== undefined) throw new ConfigurationError(`"pinnace up" takes only flags, not ${JSON.stringify(stray)}`);
  const chosen = chosenControllers(controllers);
  const folder = resolve(given['data-dir'] || defaultFolder());
  const credentials = new LocalCredentials(folder, given, systemClock);
  const flags = resolveFlags({ ...credentials.flags, 'data-dir': given['etcd-servers'] ? '' : folder });
  const log = commandLogger(flags);
  for (const name of (['tls-cert-file', 'client-ca-file'] as const).filter((name) => given[name])) {
    log.warn(`admin.kubeconfig relies on pki/ca.crt, and may not work with this --${name}`);
  }
  if (credentials.warning) log.warn(credentials.warning);
  const { url, core } = await runUntilSignalled(log, () => runServer({ flags, log, clock: systemClock }));
  await startControllers(core, chosen, credentials.rootCa);
  if (nodes !== undefined)
    await (await import('../../../features/simulation/index.ts')).startSimulation(core, { nodes, controllers: chosen });
  const kubeconfig = credentials.keepFresh(core, url);
  console.log(`
Pinnace is serving at ${url}, with its data in ${folder}. Ctrl-C stops it.
In another terminal, try:

  export KUBECONFIG=${shellWord(kubeconfig)}
  kubectl get namespaces
  kubectl create deployment web --image=nginx
  kubectl get deployments --watch
`);
}
