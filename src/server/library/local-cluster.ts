// The flags and certificates of a cluster on one machine, set up as kubeadm would. `pinnace up` and the library share them.

import type { Flags } from '../../config/flags.ts';
import type { Subject } from '../../config/pki/certificates.ts';

export const ADMIN = { commonName: 'admin', organizations: ['system:masters'] } satisfies Subject;
export const KUBELET_CLIENT: Subject = { commonName: 'kube-apiserver-kubelet-client', organizations: ['system:masters'] };
export const PROXY_CLIENT: Subject = { commonName: 'front-proxy-client' };

/** `file` gives the path of a key or certificate from its name. */
export function localFlags(file: (name: string) => string, given: Partial<Flags>): Partial<Flags> {
  const plugins = ['NodeRestriction'].filter((name) => !given['disable-admission-plugins']?.includes(name));
  return {
    'bind-address': '127.0.0.1',
    'tls-cert-file': file('apiserver.crt'),
    'tls-private-key-file': file('apiserver.key'),
    'client-ca-file': file('ca.crt'),
    'kubelet-client-certificate': file('kubelet-client.crt'),
    'kubelet-client-key': file('kubelet-client.key'),
    'kubelet-preferred-address-types': ['InternalIP', 'ExternalIP', 'Hostname'],
    'service-account-issuer': ['https://kubernetes.default.svc.cluster.local'],
    'service-account-key-file': [file('sa.key')],
    'service-account-signing-key-file': file('sa.key'),
    'requestheader-client-ca-file': file('front-proxy-ca.crt'),
    'requestheader-allowed-names': [PROXY_CLIENT.commonName],
    'requestheader-username-headers': ['X-Remote-User'],
    'requestheader-group-headers': ['X-Remote-Group'],
    'requestheader-extra-headers-prefix': ['X-Remote-Extra-'],
    'proxy-client-cert-file': file('front-proxy-client.crt'),
    'proxy-client-key-file': file('front-proxy-client.key'),
    'authorization-mode': given['authorization-config'] ? [] : ['Node', 'RBAC'],
    'enable-bootstrap-token-auth': true,
    'allow-privileged': true,
    'service-cluster-ip-range': '10.96.0.0/12',
    ...given,
    'enable-admission-plugins': [...new Set([...plugins, ...(given['enable-admission-plugins'] ?? [])])],
  };
}
