// Runs client programs, and polls for outcomes.
import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 120_000;
const COMMAND_LIMIT_MS = 480_000;

/** Splits a command line at spaces; 'single quotes' keep a word together. No shell is involved. */
const words = (line) => (Array.isArray(line) ? line : line.match(/(?:'[^']*'|\S)+/g).map((word) => word.replaceAll("'", '')));

/** Starts a program. Its `stdout` and `stderr` grow as it runs; `ended` resolves once `code` is known. */
function begin(command, args, { input, ...options } = {}) {
  const child = spawn(command, args, { timeout: COMMAND_LIMIT_MS, killSignal: 'SIGKILL', ...options });
  const program = { title: [basename(command), ...args].join(' ').slice(0, 300), stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].setEncoding('utf8').on('data', (text) => (program[stream] += text));
  child.on('error', (error) => (program.stderr += error.message));
  child.stdin.on('error', () => {}); // a program that exits without reading is judged by its exit code
  child.stdin.end(typeof input === 'object' ? JSON.stringify(input) : input);
  program.ended = new Promise((resolve) =>
    child.on('close', (code, signal) => resolve(Object.assign(program, { code: code ?? signal }))),
  );
  program.stop = () => {
    child.kill('SIGKILL');
    return program.ended;
  };
  return program;
}

function failure({ title, code, stdout, stderr }, complaint = `exited with ${code}`) {
  return new Error(`${title}\n${complaint}\n${stderr.slice(-3000) || stdout.slice(-3000)}`);
}

/**
 * Wraps a program as `run(line, options)`, which gives its standard output and throws unless it exits with 0.
 *   run.outcome     gives `{code, stdout, stderr}` whatever the code
 *   run.refused     throws unless it fails and its error output matches a pattern
 *   run.background  leaves it running, at most until the journey ends
 */
export function commandLine(command, { defer, ...defaults }) {
  function background(line, options = {}) {
    const program = begin(command, words(line), { ...defaults, ...options, env: { ...defaults.env, ...options.env } });
    defer(program.stop);
    return program;
  }
  const outcome = (line, options) => background(line, options).ended;

  async function run(line, options) {
    const result = await outcome(line, options);
    if (result.code !== 0) throw failure(result);
    return result.stdout.trim();
  }
  async function refused(line, pattern, options) {
    const result = await outcome(line, options);
    if (result.code === 0 || !pattern.test(result.stderr))
      throw failure(result, `exited with ${result.code}; expected a refusal matching ${pattern}`);
  }
  return Object.assign(run, { outcome, refused, background });
}

/** Polls until `check` neither throws nor gives `false`, and returns what it gave. */
export async function eventually(what, check, timeoutMs = PATIENCE_MS) {
  let lastError = '';
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(300)) {
    try {
      const result = await check();
      if (result !== false) return result;
    } catch (error) {
      lastError = error.message;
    }
  }
  throw new Error(`never happened: ${what}\n${lastError}`);
}
