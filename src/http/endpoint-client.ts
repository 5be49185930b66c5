import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Endpoint } from '../config/kubeconfig.ts';

const MAX_REPLY_BYTES = 3 * 1024 * 1024;

async function readReply(response: IncomingMessage): Promise<{ status: number; body: Buffer }> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response) {
    length += chunk.length;
    if (length > MAX_REPLY_BYTES) throw new Error(`the reply is larger than ${MAX_REPLY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return { status: response.statusCode ?? 0, body: Buffer.concat(chunks) };
}

/** Posts JSON to the service that a kubeconfig names, over connections that are kept alive. */
export class EndpointClient {
  readonly #endpoint: Endpoint;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#protocol = endpoint.url.protocol === 'https:' ? https : http;
    this.#agent = new this.#protocol.Agent({ keepAlive: true, ...endpoint.tls });
  }

  /** Resolves to any reply, whatever its status. Rejects when none comes. */
  async post(json: string, signal: AbortSignal): Promise<{ status: number; body: Buffer }> {
    const authorization = this.#endpoint.authorization();
    const headers = { 'content-type': 'application/json', accept: 'application/json', ...(authorization && { authorization }) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      this.#protocol
        .request(this.#endpoint.url, { method: 'POST', agent: this.#agent, headers, signal }, resolve)
        .on('error', reject)
        .end(json);
    });
    return readReply(response);
  }

  close(): void {
    this.#agent.destroy();
  }
}
