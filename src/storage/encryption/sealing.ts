// What can be told of an encrypted value without its key.

export const ENCRYPTED = Buffer.from('k8s:enc:');

const COLON_AT = ENCRYPTED.indexOf(':');

export const isEncrypted = (stored: Buffer): boolean =>
  stored[COLON_AT] === ENCRYPTED[COLON_AT] && ENCRYPTED.equals(stored.subarray(0, ENCRYPTED.length));

/** Says what a value was written with, without showing any of its content. */
export function describeSealing(stored: Buffer): string {
  const [, provider, key] = /^k8s:enc:(\w+):v\d+:([ -9;-~]*):/.exec(stored.toString('latin1', 0, 300)) ?? [];
  return provider ? `the ${provider} key "${key}"` : 'the identity provider';
}
