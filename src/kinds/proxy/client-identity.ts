import { watchFiles } from '../../config/files.ts';
import { readCertificates, readKeyPair } from '../../config/pem.ts';
import type { KeyPair } from '../../config/pki/certificates.ts';
import type { Core } from '../../rest/core.ts';

type Files =
  readonly ['kubelet-client-certificate', 'kubelet-client-key'] | readonly ['proxy-client-cert-file', 'proxy-client-key-file'];

/** Gives a client certificate as its files now hold it: the same object until they change, and undefined without them. */
function reloading(core: Core, [certFlag, keyFlag]: Files): () => KeyPair | undefined {
  const { flags, clock, log } = core;
  if (!flags[certFlag]) return () => undefined;
  const read = (): KeyPair => readKeyPair(certFlag, flags[certFlag], keyFlag, flags[keyFlag]);
  let pair = read();
  core.onStop(
    watchFiles([flags[certFlag], flags[keyFlag]], { clock, log }, () => {
      pair = read();
    }),
  );
  return () => pair;
}

export const kubeletClientIdentity = (core: Core): (() => KeyPair | undefined) =>
  reloading(core, ['kubelet-client-certificate', 'kubelet-client-key']);

export const proxyClientIdentity = (core: Core): (() => KeyPair | undefined) =>
  reloading(core, ['proxy-client-cert-file', 'proxy-client-key-file']);

/** Reads the files now, so that a wrong one stops the start and not some later request. */
export function checkClientIdentities(core: Core): void {
  core.use(kubeletClientIdentity);
  core.use(proxyClientIdentity);
  const authority = core.flags['kubelet-certificate-authority'];
  if (authority) readCertificates('kubelet-certificate-authority', authority);
}
