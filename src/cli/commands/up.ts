// `pinnace up`: a server on this machine that needs no flags.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { ConfigurationError } from '../../api/errors.ts';
import { type Flags, resolveFlags, serverFlags } from '../../config/flags.ts';
import { startServer } from '../../index.ts';
import { createLogger } from '../../observe/log/logger.ts';
import { createAuthority, createSigningKey, issueCertificate, type KeyPair } from '../../pki/certificates.ts';
import { kubeconfigText } from '../../pki/kubeconfig.ts';
import { keepKeyPair, writeKeyPair, writePrivateFile } from '../../pki/private-files.ts';
import { servingHosts } from '../../pki/self-signed.ts';
import { parseArguments } from '../arguments.ts';
import { wantsHelp } from '../help.ts';
import { runUntilSignalled } from '../lifetime.ts';

const HELP = `Usage: pinnace up [flags]

Runs a server on this machine. Its data, certificates and an administrator's kubeconfig are kept in one folder, and
found there the next time.

  --data-dir path      The folder (default $XDG_DATA_HOME/pinnace, or ~/.local/share/pinnace)
  --secure-port int    The port (default 6443; 0 picks a free one)
  --bind-address ip    The address (default 127.0.0.1)

Every other flag in "pinnace --help" works too.`;

const FOLDER_FLAG = 'data-dir';

const defaultFolder = (): string => join(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'pinnace');
const shellWord = (text: string): string => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);

function localFlags(folder: string, given: Partial<Flags>): Partial<Flags> {
  const file = (name: string): string => join(folder, 'pki', name);
  return {
    'bind-address': '127.0.0.1',
    'tls-cert-file': file('apiserver.crt'),
    'tls-private-key-file': file('apiserver.key'),
    'client-ca-file': file('ca.crt'),
    'kubelet-client-certificate': file('kubelet-client.crt'),
    'kubelet-client-key': file('kubelet-client.key'),
    'service-account-issuer': ['https://kubernetes.default.svc.cluster.local'],
    'service-account-key-file': [file('sa.key')],
    'service-account-signing-key-file': file('sa.key'),
    'requestheader-client-ca-file': file('front-proxy-ca.crt'),
    'requestheader-allowed-names': ['front-proxy-client'],
    'requestheader-username-headers': ['X-Remote-User'],
    'requestheader-group-headers': ['X-Remote-Group'],
    'requestheader-extra-headers-prefix': ['X-Remote-Extra-'],
    'proxy-client-cert-file': file('front-proxy-client.crt'),
    'proxy-client-key-file': file('front-proxy-client.key'),
    'authorization-mode': given['authorization-config'] ? [] : ['Node', 'RBAC'],
    'enable-admission-plugins': ['NodeRestriction'],
    'enable-bootstrap-token-auth': true,
    'allow-privileged': true,
    'service-cluster-ip-range': '10.96.0.0/12',
    ...given,
    'data-dir': given['etcd-servers'] ? '' : folder,
  };
}

/** The authorities and the token key are kept. Certificates are issued at each start, so they fit the flags and do not run out. */
function prepareCredentials(pki: string, flags: Flags): KeyPair {
  const ca = keepKeyPair(FOLDER_FLAG, join(pki, 'ca'), () => createAuthority('pinnace-ca'));
  const proxyCa = keepKeyPair(FOLDER_FLAG, join(pki, 'front-proxy-ca'), () => createAuthority('pinnace-front-proxy-ca'));
  const issued = {
    apiserver: issueCertificate(ca, { commonName: 'pinnace', hosts: servingHosts(flags) }),
    'kubelet-client': issueCertificate(ca, { commonName: 'kube-apiserver-kubelet-client', organizations: ['system:masters'] }),
    'front-proxy-client': issueCertificate(proxyCa, { commonName: 'front-proxy-client' }),
  };
  for (const [name, pair] of Object.entries(issued)) writeKeyPair(FOLDER_FLAG, join(pki, name), pair);
  if (!existsSync(join(pki, 'sa.key'))) writePrivateFile(FOLDER_FLAG, join(pki, 'sa.key'), createSigningKey());
  return ca;
}

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(HELP);
  const { given, operands }: { given: Partial<Flags>; operands: string[] } = parseArguments(serverFlags, args);
  if (operands.length > 0) throw new ConfigurationError(`"pinnace up" takes only flags, not ${JSON.stringify(operands[0])}`);
  const folder = resolve(given['data-dir'] || defaultFolder());
  const flags = localFlags(folder, given);
  const resolved = resolveFlags(flags);
  const ca = prepareCredentials(join(folder, 'pki'), resolved);
  const log = createLogger(resolved);
  const { url } = await runUntilSignalled(log, () => startServer({ flags, log, dropIn: true, controllers: true }));

  const kubeconfig = join(folder, 'admin.kubeconfig');
  const admin = issueCertificate(ca, { commonName: 'admin', organizations: ['system:masters'] });
  writePrivateFile(FOLDER_FLAG, kubeconfig, kubeconfigText(url, ca.cert, admin));
  console.log(`
Pinnace is serving at ${url}, with its data in ${folder}. Ctrl-C stops it.
In another terminal, try:

  export KUBECONFIG=${shellWord(kubeconfig)}
  kubectl get namespaces
  kubectl create deployment web --image=nginx
  kubectl get deployments --watch
`);
}
