import type { KeyPair } from './certificates.ts';

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** A complete kubeconfig, which refers to no other file. */
export function kubeconfigText(url: string, ca: string, client: KeyPair): string {
  return `apiVersion: v1
kind: Config
current-context: pinnace
contexts:
- name: pinnace
  context:
    cluster: pinnace
    user: pinnace
clusters:
- name: pinnace
  cluster:
    server: ${JSON.stringify(url)}
    certificate-authority-data: ${base64(ca)}
users:
- name: pinnace
  user:
    client-certificate-data: ${base64(client.cert)}
    client-key-data: ${base64(client.key)}
`;
}
