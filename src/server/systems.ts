// What to say at the start, on a system that Pinnace is not made for.

const SUPPORTED: readonly string[] = ['linux', 'darwin'];

const ON_WINDOWS = [
  'a folder cannot be synced, so a power cut may lose a store or a snapshot that was just made',
  'file modes do not keep keys and data from other users',
  'only Ctrl-C stops the server in good order',
  '"pinnace exec" does not end the processes that its command leaves behind',
];

/** Undefined on a supported system. */
export function systemCaveat(platform: string = process.platform): string | undefined {
  if (SUPPORTED.includes(platform)) return undefined;
  const [name, flaws] =
    platform === 'win32'
      ? ['Windows', ON_WINDOWS.join('; ')]
      : [platform, '--data-dir works only if the package lmdb was compiled when it was installed'];
  return `Pinnace supports Linux and macOS. On ${name}, ${flaws}`;
}
