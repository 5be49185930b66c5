import type { KeyPair } from './certificates.ts';

const NAME = 'pinnace';

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** A complete kubeconfig, which refers to no other file. */
export function kubeconfigOf(url: string, ca: string, { cert, key }: KeyPair) {
  return {
    apiVersion: 'v1' as const,
    kind: 'Config' as const,
    'current-context': NAME,
    contexts: [{ name: NAME, context: { cluster: NAME, user: NAME } }],
    clusters: [{ name: NAME, cluster: { server: url, 'certificate-authority-data': base64(ca) } }],
    users: [{ name: NAME, user: { 'client-certificate-data': base64(cert), 'client-key-data': base64(key) } }],
  };
}

/** As JSON, which every reader of YAML takes. */
export const kubeconfigText = (url: string, ca: string, client: KeyPair): string =>
  `${JSON.stringify(kubeconfigOf(url, ca, client), undefined, 2)}\n`;
