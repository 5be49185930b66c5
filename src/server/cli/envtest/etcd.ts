// The `etcd` of the folder. It passes envtest's health check, and keeps the objects while their server is being restarted.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { ConfigurationError, messageOf } from '../../../base/errors.ts';
import { CONTENTS_PATH, OPTIONS_HEADER, TURN_PATH } from './keeper.ts';
import type { Options } from './options.ts';
import { endWithParent } from './orphan.ts';

/** envtest always passes these. */
const USUAL_FLAGS = ['listen-client-urls', 'advertise-client-urls', 'listen-peer-urls', 'data-dir'];

/** A project may pass any of etcd's flags, so there is no table to read them by. */
function readFlags(args: readonly string[]): Map<string, string> {
  const flags = new Map<string, string>();
  for (const [at, argument] of args.entries()) {
    const [, name, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(argument) ?? [];
    if (name) flags.set(name, value ?? args[at + 1] ?? '');
  }
  return flags;
}

function addressIn(urls = ''): { host: string; port: number } {
  const [, bracketed, plain, port] = /^http:\/\/(?:\[([^\]]+)\]|([^:/]+)):(\d+)\/?$/.exec(urls) ?? [];
  if (port) return { host: bracketed ?? plain ?? '', port: Number(port) };
  throw new ConfigurationError(
    `--listen-client-urls must be one http:// address, not ${JSON.stringify(urls)}. For more, name a real etcd in TEST_ASSET_ETCD`,
  );
}

function handlerFor(options: Options): (request: IncomingMessage, response: ServerResponse) => Promise<unknown> {
  let contents: Buffer = Buffer.alloc(0);
  let isTaken = false;
  return async (request, response) => {
    switch (`${request.method} ${request.url}`) {
      case 'GET /health':
        return response.end('{"health":"true"}');
      case `GET ${TURN_PATH}`:
        if (isTaken) return response.writeHead(409).end();
        isTaken = true;
        response.on('close', () => {
          isTaken = false;
        });
        return response.writeHead(200, { [OPTIONS_HEADER]: JSON.stringify(options) }).flushHeaders();
      case `GET ${CONTENTS_PATH}`:
        return response.end(contents);
      case `PUT ${CONTENTS_PATH}`:
        contents = await buffer(request);
        return response.end();
      default:
        return response.writeHead(404).end('This is Pinnace. For a real etcd, name one in TEST_ASSET_ETCD.\n');
    }
  };
}

export async function serveAsEtcd(parent: number, options: Options, args: readonly string[]): Promise<void> {
  const flags = readFlags(args);
  endWithParent(parent, flags.get('data-dir') ?? '');
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => process.exit(0));
  process.stderr.on('error', () => {});
  for (const name of flags.keys()) if (!USUAL_FLAGS.includes(name)) console.error(`--${name} has no effect: no etcd runs`);
  const { host, port } = addressIn(flags.get('listen-client-urls'));
  const handle = handlerFor(options);
  const server = createServer((request, response) => handle(request, response).catch(() => response.destroy()));
  await once(server.listen(port, host), 'listening').catch((error) => {
    throw new ConfigurationError(`--listen-client-urls: ${messageOf(error)}`);
  });
  // Before 0.9, controller-runtime waits for these words.
  console.error(`Pinnace is serving insecure client requests on ${host}:${port}`);
}
