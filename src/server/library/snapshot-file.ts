// A library snapshot as a file, for another process or worker of the same test run.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { gunzipSync, gzipSync } from 'node:zlib';
import manifest from '../../../package.json' with { type: 'json' };
import { ConfigurationError } from '../../base/errors.ts';
import { describeFileError } from '../../config/files.ts';
import { asList } from './checks.ts';
import { credentialsWith, type Keys } from './credentials.ts';
import type { Saved } from './saved.ts';
import type { ServerOptions } from './types.ts';

/** The contents are the server's inner values, so only the release that wrote them can read them. */
const SIGNATURE = `pinnace-library-snapshot ${manifest.version}\n`;

type Contents = Omit<Saved, 'credentials'> & { readonly keys: Keys; readonly hadPlugins: boolean };

const pathOf = (file: string | URL): string => (typeof file === 'string' ? file : fileURLToPath(file));

/** A reader never meets half a file. */
export function writeSnapshot(file: string | URL, { credentials, options, ...state }: Saved): void {
  const { admission, log: _, ...plain } = options;
  const hadPlugins = [admission?.mutate, admission?.validate].flatMap(asList).length > 0;
  const contents: Contents = { ...state, options: plain, keys: credentials.keys, hadPlugins };
  const path = pathOf(file);
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    try {
      // gzip has a checksum.
      writeFileSync(partial, Buffer.concat([Buffer.from(SIGNATURE), gzipSync(serialize(contents), { level: 1 })]), {
        mode: 0o600,
      });
      renameSync(partial, path);
    } finally {
      rmSync(partial, { force: true });
    }
  } catch (error) {
    throw new ConfigurationError(`cannot save the snapshot as ${path}: ${describeFileError(error)}`, { cause: error });
  }
}

function contentsOf(bytes: Buffer): Contents {
  if (bytes.toString('latin1', 0, SIGNATURE.length) !== SIGNATURE)
    throw new Error(`it was not written by snapshot.save() of Pinnace ${manifest.version}`);
  try {
    return deserialize(gunzipSync(bytes.subarray(SIGNATURE.length)));
  } catch (cause) {
    throw new Error('it is damaged, or was saved on a later Node: save it again', { cause });
  }
}

export function readSnapshot(file: string | URL, given: ServerOptions): Saved {
  try {
    const { keys, hadPlugins, ...state } = contentsOf(readFileSync(file));
    if (hadPlugins && !given.admission)
      throw new Error('its server had admission plugins, which a file cannot hold: give options.admission again, or {} for none');
    return { ...state, credentials: credentialsWith(keys) };
  } catch (error) {
    throw new ConfigurationError(`options.snapshot: ${file}: ${describeFileError(error)}`, { cause: error });
  }
}
