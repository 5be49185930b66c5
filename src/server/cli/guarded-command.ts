// Runs the command of `pinnace exec` so that neither it nor its kubeconfig outlives this process, even after SIGKILL.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { ConfigurationError } from '../../base/errors.ts';
import { describeFileError } from '../../config/files.ts';
import { startGuard } from './guard.ts';

const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP'] as const;
/** A terminal sends these to the command by itself. */
const KEYBOARD_SIGNALS: readonly string[] = ['SIGINT', 'SIGQUIT'];

/** The command tells the guard its own number before it begins, as this process might be killed before it could. */
function spawnAnnounced(argv: readonly string[], env: NodeJS.ProcessEnv, hasOwnGroup: boolean, guard: Writable): ChildProcess {
  if (process.platform === 'win32') {
    const child = spawn(argv[0] ?? '', argv.slice(1), { stdio: 'inherit', env });
    guard.write(`${child.pid}\n`);
    return child;
  }
  // A shell may drop the variables whose names it cannot spell.
  const unusual = Object.entries(env).flatMap(([name, value]) => (/^[A-Za-z_]\w*$/.test(name) ? [] : `${name}=${value}`));
  const script = `echo ${hasOwnGroup ? '-' : ''}$$ >&3; exec "$@" 3>&-`;
  const words = unusual.length > 0 ? ['/usr/bin/env', ...unusual, ...argv] : argv;
  return spawn('/bin/sh', ['-c', script, 'pinnace', ...words], { stdio: [0, 1, 2, guard], detached: hasOwnGroup, env });
}

async function exitCodeOf(child: ChildProcess): Promise<number> {
  try {
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return code ?? 128 + constants.signals[signal];
  } catch (error) {
    console.error(`Error: cannot run ${JSON.stringify(child.spawnfile)}: ${describeFileError(error)}`);
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? 127 : 126;
  }
}

function saveKubeconfig(folder: string, kubeconfig: string): string {
  const path = join(folder, 'kubeconfig');
  try {
    mkdirSync(folder, { mode: 0o700 });
    writeFileSync(path, kubeconfig, { mode: 0o600 });
  } catch (error) {
    throw new ConfigurationError(
      `cannot write a kubeconfig in ${tmpdir()}: ${describeFileError(error)}. Set TMPDIR to a folder that you can write to`,
    );
  }
  return path;
}

/** Resolves to the exit code as a shell would give it. */
export async function runGuarded(command: string, args: readonly string[], kubeconfig: string): Promise<number> {
  const folder = join(tmpdir(), `pinnace-exec-${randomUUID()}`);
  const guard = startGuard(folder);
  const cleaned = once(guard, 'exit');
  guard.stdin.on('error', () => {});
  try {
    const path = saveKubeconfig(folder, kubeconfig);

    // In a group of its own, all that the command starts can be ended with it. But it would lose its terminal there.
    const hasOwnGroup = process.platform !== 'win32' && ![0, 1, 2].some(isatty);
    const env = { ...process.env, KUBECONFIG: path, KUBECACHEDIR: process.env.KUBECACHEDIR ?? join(folder, 'cache') };
    const sign = hasOwnGroup ? -1 : 1;
    // Before the command exists, or a signal could end this process in between. Handlers run only in a later turn.
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        if (!child.pid || child.exitCode !== null || child.signalCode !== null) return;
        if (hasOwnGroup || !KEYBOARD_SIGNALS.includes(signal)) process.kill(sign * child.pid, signal);
      });
    }
    const child = spawnAnnounced([command, ...args], env, hasOwnGroup, guard.stdin);
    const code = await exitCodeOf(child);
    // The number of a process that has ended may soon be another's.
    if (!hasOwnGroup) guard.stdin.write('0\n');
    return code;
  } finally {
    guard.stdin.end();
    await cleaned;
  }
}
