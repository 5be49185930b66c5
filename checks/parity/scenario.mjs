// Runs the cases of one scenario file against one server and returns what each case observed.
import { createHash } from 'node:crypto';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../harness/client.mjs';
import { issue } from '../harness/pki.mjs';
import { start } from '../harness/servers.mjs';
import { normalize, observe } from './observe.mjs';

const CASE_LIMIT_MS = 120_000;
const PATCH_TYPES = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

/** The `t` that a case receives. Every verb records its reply; the same verbs under `t.quietly` do not. */
function makeTester({ server, client, ns, steps, cleanups, defaults }) {
  function verbs(isRecorded) {
    async function send(method, path, { body, send: headers, timeoutMs, ...options } = {}) {
      const reply = await client.request(method, path, { body, headers, timeoutMs });
      if (isRecorded) {
        const sent = Buffer.isBuffer(body) ? '' : `${path} ${typeof body === 'string' ? body : JSON.stringify(body)}`;
        steps.push({ step: `${method} ${path}`, sent: body, saw: observe(reply, { sent, ...defaults, ...options }) });
      }
      return reply;
    }
    return {
      send,
      get: (path, options) => send('GET', path, options),
      delete: (path, options) => send('DELETE', path, options),
      post: (path, body, options) => send('POST', path, { body, ...options }),
      put: (path, body, options) => send('PUT', path, { body, ...options }),
      patch: (path, type, body, options = {}) =>
        send('PATCH', path, { body, ...options, send: { 'content-type': PATCH_TYPES[type], ...options.send } }),
    };
  }

  return {
    ...verbs(true),
    quietly: verbs(false),
    server,
    client,
    ns,
    defer: (cleanup) => cleanups.push(cleanup),
    record: (step, value, options) => steps.push({ step, saw: normalize(value, { ...defaults, ...options }) }),

    /** The same tester as another caller: `{user, groups}` (a fresh certificate), `{cert, key}`, `{token}` or `{}`. */
    as(identity) {
      const credentials = identity.user
        ? issue(server.dir, `user-${digest(JSON.stringify(identity))}`, server.pki.ca, identity)
        : identity;
      const other = connect(server, credentials);
      cleanups.push(other.close);
      return makeTester({ server, client: other, ns, steps, cleanups, defaults });
    },

    /** Polls until `check` gives something truthy, and returns it. */
    async eventually(what, check, timeoutMs = 15_000) {
      for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
        const result = await check();
        if (result) return result;
      }
      throw new Error(`never happened: ${what}`);
    },

    /** Opens a JSON watch. `next()` gives an event, 'closed' or 'silent'; nothing is recorded. */
    async watch(path, { send: headers } = {}) {
      const stream = client.open('GET', path, { headers });
      cleanups.push(() => stream.destroy());
      const response = await new Promise((resolve, reject) => stream.on('response', resolve).on('error', reject));
      const lines = createInterface({ input: stream })[Symbol.asyncIterator]();
      let pending;
      async function next(timeoutMs = 5000) {
        pending ??= lines.next();
        const line = await Promise.race([pending, sleep(timeoutMs, 'silent', { ref: false })]);
        if (line === 'silent') return line;
        pending = undefined;
        return line.done ? 'closed' : JSON.parse(line.value);
      }
      return { status: response[':status'], headers: response, next };
    },
  };
}

const digest = (text) => createHash('sha256').update(text).digest('hex').slice(0, 8);

async function makeNamespace(client, name) {
  await client.request('POST', '/api/v1/namespaces', { body: { metadata: { name } } });
  await client.request('POST', `/api/v1/namespaces/${name}/serviceaccounts`, { body: { metadata: { name: 'default' } } });
}

async function runCase(scenario, server, client, name, run) {
  const ns = scenario.sharedNamespace ?? `case-${digest(name)}`;
  const steps = [];
  const cleanups = [];
  const t = makeTester({ server, client, ns, steps, cleanups, defaults: scenario.observing });
  try {
    if (!scenario.sharedNamespace) await makeNamespace(client, ns);
    const overdue = sleep(CASE_LIMIT_MS, undefined, { ref: false }).then(() =>
      Promise.reject(new Error('the case ran too long')),
    );
    overdue.catch(() => {});
    await Promise.race([run(t), overdue]);
    if (steps.length === 0) throw new Error('the case recorded nothing');
    return { steps };
  } catch (error) {
    return { steps, error: error.message };
  } finally {
    for (const cleanup of cleanups.reverse())
      await Promise.resolve()
        .then(cleanup)
        .catch(() => {});
  }
}

/** Starts a server with the scenario's flags and returns `{[case name]: {steps, error?}}`. */
export async function runScenario(scenario, cases, target, options) {
  const server = await start(target, { release: scenario.release, flags: scenario.flags, ...options });
  const client = connect(server);
  const results = {};
  try {
    if (scenario.sharedNamespace) await makeNamespace(client, scenario.sharedNamespace);
    await scenario.prepare?.(makeTester({ server, client, ns: scenario.sharedNamespace, steps: [], cleanups: [] }));
    const queue = cases.values();
    const work = async () => {
      for (const [name, run] of queue) results[name] = await runCase(scenario, server, client, name, run);
    };
    await Promise.all(Array.from({ length: scenario.concurrency ?? 1 }, work));
  } finally {
    client.close();
    await server.stop();
  }
  return JSON.parse(JSON.stringify(results));
}
