// Writes the folder that KUBEBUILDER_ASSETS names: two scripts that call this command, and a link to the user's kubectl.
import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { ConfigurationError, messageOf } from '../../../base/errors.ts';
import { isExecutable } from '../../../base/runtime/embedded.ts';

const FOLDER = 'pinnace-envtest';
const PROGRAMS = ['kube-apiserver', 'etcd'] as const;

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** envtest reads each program's --help before each start, and leaves out the flags that it does not name. */
function script(program: string, options: readonly string[]): string {
  const command = isExecutable() ? [process.execPath] : [process.execPath, fs.realpathSync(process.argv[1] ?? '')];
  return `#!/bin/sh
if [ "$1" = --help ]; then echo 'Pinnace stands in for ${program} here. See "pinnace help envtest".'; exit; fi
exec ${command.map(quoted).join(' ')} envtest ${program} "$PPID" ${options.map(quoted).join(' ')} -- "$@"
`;
}

function isProgram(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Passes over the links in folders that were written earlier, which may be on the PATH too. */
function findKubectl(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => folder && !folder.includes(FOLDER));
  return folders.map((folder) => resolve(folder, 'kubectl')).find(isProgram);
}

function inCache(): string {
  const { XDG_CACHE_HOME: cache = '' } = process.env;
  if (isAbsolute(cache)) return join(cache, FOLDER);
  if (!isAbsolute(homedir()) || !fs.existsSync(homedir())) throw new Error('there is no home folder');
  return join(homedir(), '.cache', FOLDER);
}

/** Anyone could have made a folder of this name first, and would then choose what the tests run. */
function inTemporary(): string {
  const folder = resolve(tmpdir(), `${FOLDER}-${process.getuid?.()}`);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = fs.lstatSync(folder);
  if (found.isDirectory() && found.uid === process.getuid?.() && (found.mode & 0o077) === 0) return folder;
  throw new Error(`${folder} is not this user's alone`);
}

/** In one step, since another test run may be starting the program just now. */
function replace(path: string, write: (draft: string) => void): void {
  const draft = `${path}.${randomUUID()}`;
  try {
    write(draft);
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** The folder is named after its contents, so the same call always gives the same one, and no other call changes it. */
export function writeAssets(options: readonly string[]): string {
  const scripts = PROGRAMS.map((program) => [program, script(program, options)] as const);
  const kubectl = findKubectl();
  const name = createHash('sha256')
    .update(JSON.stringify([scripts, kubectl]))
    .digest('hex')
    .slice(0, 16);
  const failures: string[] = [];
  for (const parent of [inCache, inTemporary]) {
    try {
      const folder = join(parent(), name);
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      for (const [program, text] of scripts)
        replace(join(folder, program), (draft) => fs.writeFileSync(draft, text, { mode: 0o700 }));
      if (kubectl) replace(join(folder, 'kubectl'), (draft) => fs.symlinkSync(kubectl, draft));
      return folder;
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  throw new ConfigurationError(`cannot write the folder. Set XDG_CACHE_HOME to one that can be written: ${failures.join('; ')}`);
}
