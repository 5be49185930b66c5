// The `j` that each step receives: the server, real clients pointed at it, and a scratch folder.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { connect } from '../../harness/client.mjs';
import { issue } from '../../harness/pki.mjs';
import { launch, tool, writeKubeconfig } from '../../harness/servers.mjs';
import { commandLine } from './programs.mjs';

// The reference closes a connection that has been idle for 90 seconds.
const CONNECTION_ENDED = ['ERR_HTTP2_INVALID_SESSION', 'ERR_HTTP2_GOAWAY_SESSION'];

export function makeTraveller(server, release = '1.34') {
  const cleanups = [];
  const defer = (cleanup) => cleanups.push(cleanup);
  const path = (...parts) => join(server.dir, ...parts);
  // Nothing of the caller's environment but PATH gets through: no proxy, no kubeconfig, no discovery cache.
  const env = { PATH: process.env.PATH, HOME: path('home'), KUBECONFIG: server.kubeconfig };
  mkdirSync(env.HOME);
  const command = (program, options = {}) =>
    commandLine(program, { defer, cwd: server.dir, ...options, env: { ...env, ...options.env } });
  const kubectl = command(tool('kubectl', release));

  /** Direct requests, for setting up and for polling. Each gives the reply's body and throws on an error status. */
  function requestsAs(credentials) {
    let client = connect(server, credentials);
    defer(() => client.close());
    async function request(...args) {
      try {
        return await client.request(...args);
      } catch (error) {
        if (!CONNECTION_ENDED.includes(error.code)) throw error;
        client = connect(server, credentials);
        return client.request(...args);
      }
    }
    async function send(method, url, body, type) {
      const reply = await request(method, url, { body, headers: type && { 'content-type': type } });
      if (reply.status < 300) return reply.body;
      throw Object.assign(new Error(`${method} ${url}: ${reply.status} ${reply.body.message ?? reply.body}`), {
        status: reply.status,
      });
    }
    return {
      get: (url) => send('GET', url),
      list: async (url) => (await send('GET', url)).items,
      isGone: async (url) => (await request('GET', url)).status === 404,
      post: (url, body) => send('POST', url, body),
      put: (url, body) => send('PUT', url, body),
      patch: (url, body) => send('PATCH', url, body, 'application/strategic-merge-patch+json'),
      delete: (url, body) => send('DELETE', url, body),
    };
  }

  return {
    server,
    release,
    path,
    defer,
    command,
    kubectl,
    requestsAs,
    api: requestsAs(server.pki.admin),
    /** What one step leaves for later ones. */
    kept: {},

    /** `kubectl get … -o json`, parsed. */
    get: async (line) => JSON.parse(await kubectl(`get ${line} -o json`)),
    /** `kubectl apply` of objects. */
    apply: (items, flags = '') =>
      kubectl(`apply -f - ${flags}`, { input: { apiVersion: 'v1', kind: 'List', items: [items].flat() } }),

    /** Writes a scratch file (an object goes as JSON) and returns its path. */
    write(name, content, options) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content), options);
      return path(name);
    },

    /** A fresh client certificate and a kubeconfig that uses it. */
    identity(user, groups = []) {
      const name = user.replaceAll(':', '-');
      const pair = issue(server.dir, name, server.pki.ca, { user, groups });
      return { ...pair, kubeconfig: writeKubeconfig(path(`${name}.kubeconfig`), server, pair) };
    },

    /** Starts a long-running Kubernetes program with `{flag: value}`; `log()` reads what it has logged. */
    component(name, flags) {
      const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
      const program = launch(tool(name, release), args, path(`${name}.log`), { env });
      defer(() => program.stop());
      return { ...program, name, log: () => readFileSync(program.logFile, 'utf8') };
    },

    async finish() {
      for (const cleanup of cleanups.reverse())
        await Promise.resolve()
          .then(cleanup)
          .catch(() => {});
    },
  };
}
