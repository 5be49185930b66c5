// The certificates and keys of a throwaway cluster, made with the openssl command.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];

function openssl(...args) {
  execFileSync('openssl', args, { stdio: ['ignore', 'ignore', 'pipe'] });
}

const pairIn = (dir, name) => ({ cert: join(dir, `${name}.crt`), key: join(dir, `${name}.key`) });

export function makeAuthority(dir, name) {
  const pair = pairIn(dir, name);
  openssl('req', '-x509', ...NEW_KEY, '-days', '30', '-subj', `/CN=${name}`, '-keyout', pair.key, '-out', pair.cert);
  return pair;
}

/** Signs a certificate: a serving one when `hosts` (such as "IP:127.0.0.1") is given, else a client one. */
export function issue(dir, name, authority, { user = name, groups = [], hosts } = {}) {
  const pair = pairIn(dir, name);
  const subject = `${groups.map((group) => `/O=${group}`).join('')}/CN=${user}`;
  const extensions = hosts
    ? ['extendedKeyUsage=serverAuth', `subjectAltName=${hosts.join(',')}`]
    : ['extendedKeyUsage=clientAuth'];
  openssl(
    'req',
    '-x509',
    ...NEW_KEY,
    '-days',
    '30',
    '-subj',
    subject,
    '-CA',
    authority.cert,
    '-CAkey',
    authority.key,
    '-keyout',
    pair.key,
    '-out',
    pair.cert,
    ...['basicConstraints=critical,CA:FALSE', ...extensions].flatMap((line) => ['-addext', line]),
  );
  return pair;
}

export function makeClusterPki(dir) {
  const ca = makeAuthority(dir, 'ca');
  const frontProxyCa = makeAuthority(dir, 'front-proxy-ca');
  const serviceAccountKey = join(dir, 'sa.key');
  openssl('genrsa', '-out', serviceAccountKey, '2048');
  const tokens = join(dir, 'tokens.csv');
  writeFileSync(tokens, 'admin-token,admin,admin-uid,"system:masters"\nuser-token,plain-user,plain-uid,"plain-group"\n');
  return {
    ca,
    frontProxyCa,
    serviceAccountKey,
    tokens,
    serving: issue(dir, 'apiserver', ca, { hosts: ['IP:127.0.0.1', 'DNS:localhost', 'DNS:kubernetes.default.svc'] }),
    admin: issue(dir, 'admin', ca, { groups: ['system:masters'] }),
    frontProxyClient: issue(dir, 'front-proxy-client', frontProxyCa),
    kubeletClient: issue(dir, 'kubelet-client', ca, { user: 'kube-apiserver-kubelet-client', groups: ['system:masters'] }),
  };
}
