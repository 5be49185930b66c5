// `pinnace up`: a server on this machine that needs no flags.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ConfigurationError } from '../../api/errors.ts';
import { type Flags, resolveFlags, serverFlags } from '../../config/flags.ts';
import { readKeyPair } from '../../config/pem.ts';
import { startControllers } from '../../controllers/index.ts';
import { ADMIN, heldPair, KUBELET_CLIENT, localFlags, PROXY_CLIENT } from '../../library/local-cluster.ts';
import { createLogger } from '../../observe/log/logger.ts';
import { createAuthority, createSigningKey, issueCertificate, type KeyPair } from '../../pki/certificates.ts';
import { kubeconfigText } from '../../pki/kubeconfig.ts';
import { keepKeyPair, writePrivateFile } from '../../pki/private-files.ts';
import { servingHosts } from '../../pki/self-signed.ts';
import { systemClock } from '../../runtime/clock.ts';
import { runServer } from '../../server/server.ts';
import { parseArguments } from '../arguments.ts';
import { CONTROLLERS_HELP, chosenControllers, controllersFlag } from '../controllers-flag.ts';
import { wantsHelp } from '../help.ts';
import { runUntilSignalled } from '../lifetime.ts';
import { defaultFolder } from '../local-folder.ts';

const HELP = `Usage: pinnace up [flags]

Runs a server on this machine. Its data, certificates and an administrator's kubeconfig are kept in one folder, and
found there the next time.

  --data-dir path      The folder (default $XDG_DATA_HOME/pinnace, or ~/.local/share/pinnace)
  --secure-port int    The port (default 6443; 0 picks a free one)
  --bind-address ip    The address (default 127.0.0.1)
${CONTROLLERS_HELP}

Every other flag in "pinnace --help" works too.`;

const FOLDER_FLAG = 'data-dir';

const shellWord = (text: string): string => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

/**
 * The authorities and the token key are kept. Certificates are issued at each start, so they fit the flags and do not run
 * out, and are in no file, so that a second start in the same folder cannot change them under the first.
 */
function prepareCredentials(pki: string, given: Partial<Flags>): { ca: KeyPair; flags: Partial<Flags> } {
  const hosts = servingHosts(resolveFlags(localFlags((name) => name, { ...given, 'data-dir': '' })));
  const ca = keepKeyPair(FOLDER_FLAG, join(pki, 'ca'), () => createAuthority('pinnace-ca'));
  const proxyCa = keepKeyPair(FOLDER_FLAG, join(pki, 'front-proxy-ca'), () => createAuthority('pinnace-front-proxy-ca'));
  if (!existsSync(join(pki, 'sa.key'))) writePrivateFile(FOLDER_FLAG, join(pki, 'sa.key'), createSigningKey());
  for (const stem of ['ca', 'front-proxy-ca'])
    readKeyPair(FOLDER_FLAG, join(pki, `${stem}.crt`), FOLDER_FLAG, join(pki, `${stem}.key`));
  const issued = new Map([
    ...heldPair('apiserver', issueCertificate(ca, { commonName: 'pinnace', hosts })),
    ...heldPair('kubelet-client', issueCertificate(ca, KUBELET_CLIENT)),
    ...heldPair('front-proxy-client', issueCertificate(proxyCa, PROXY_CLIENT)),
  ]);
  return { ca, flags: localFlags((name) => issued.get(name) ?? join(pki, name), given) };
}

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(HELP);
  const parsed = parseArguments({ ...serverFlags, controllers: controllersFlag }, args);
  const { controllers, ...given }: Partial<Flags> & { controllers?: readonly string[] } = parsed.given;
  const [stray] = parsed.operands;
  if (stray !== undefined) throw new ConfigurationError(`"pinnace up" takes only flags, not ${JSON.stringify(stray)}`);
  const chosen = chosenControllers(controllers);
  const folder = resolve(given['data-dir'] || defaultFolder());
  const { ca, flags: local } = prepareCredentials(join(folder, 'pki'), given);
  const flags = resolveFlags({ ...local, 'data-dir': given['etcd-servers'] ? '' : folder });
  const log = createLogger(flags);
  for (const name of (['tls-cert-file', 'client-ca-file'] as const).filter((name) => given[name])) {
    log.warn(`admin.kubeconfig relies on pki/ca.crt, and may not work with this --${name}`);
  }
  const { url, core } = await runUntilSignalled(log, () => runServer({ flags, log, clock: systemClock }));
  await startControllers(core, chosen, ca.cert);

  const kubeconfig = join(folder, 'admin.kubeconfig');
  writePrivateFile(FOLDER_FLAG, kubeconfig, kubeconfigText(url, ca.cert, issueCertificate(ca, ADMIN)));
  console.log(`
Pinnace is serving at ${url}, with its data in ${folder}. Ctrl-C stops it.
In another terminal, try:

  export KUBECONFIG=${shellWord(kubeconfig)}
  kubectl get namespaces
  kubectl create deployment web --image=nginx
  kubectl get deployments --watch
`);
}
