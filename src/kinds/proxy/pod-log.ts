import { ApiError, badRequest, internalError, invalid, notAcceptable, unclassified } from '../../base/errors.ts';
import type { Problem } from '../../base/problems.ts';
import { covers, parseAccept } from '../../http/accept.ts';
import { type Reply, readStart } from '../../http/client/message.ts';
import type { Exchange } from '../../http/exchange.ts';
import { ALL_TYPES } from '../../http/reply.ts';
import { isSet } from '../../http/request-info.ts';
import { acceptWebSocket, asksForWebSocket, sendMessage } from '../../http/websocket.ts';
import { formatTime, parseTime } from '../../model/codec/time.ts';
import type { Pod } from '../../model/schema/types/core-v1.ts';
import { Field } from '../../model/validation/field.ts';
import { atLeast } from '../../model/validation/rules.ts';
import type { Operation } from '../../rest/kind.ts';
import { integerOf } from '../../rest/options.ts';
import { streamBody } from './forward.ts';
import { askKubelet, containerOf, kubeletOfPod, kubeletPath, readObject, trustingKubeletClient } from './kubelet.ts';

const MAX_ERROR_BYTES = 50_000;
const MINIMUMS = { tailLines: 0, limitBytes: 1, sinceSeconds: 1 };
const REASONS: Record<number, string> = {
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  409: 'Conflict',
  429: 'TooManyRequests',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

/** The options that a kubelet understands, each in one spelling. */
export function kubeletQueryOf({ query }: Exchange, { core, name }: Operation): URLSearchParams {
  const forwarded = new URLSearchParams();
  const problems: Problem[] = [];
  const options = new Field({}, { object: {}, old: undefined, features: core.features, problems });
  for (const option of ['follow', 'previous', 'timestamps']) if (isSet(query, option)) forwarded.set(option, 'true');
  for (const [option, minimum] of Object.entries(MINIMUMS)) {
    const value = integerOf(query, option);
    options.child(option, value).check(atLeast(minimum));
    if (value !== undefined) forwarded.set(option, String(value));
  }
  if (query.has('stream')) options.child('stream').forbidden('standard output and standard error cannot be asked for apart');
  const sinceTime = query.get('sinceTime');
  if (sinceTime) {
    const since = parseTime(sinceTime);
    if (since === undefined) throw badRequest('sinceTime must be a time such as 2025-01-31T12:00:00Z');
    if (forwarded.has('sinceSeconds')) {
      // The real server then says nothing more about either.
      problems.splice(0, problems.length, ...problems.filter(({ field }) => field !== 'sinceSeconds'));
      options.index('').forbidden('give sinceTime or sinceSeconds, not both');
    }
    forwarded.set('sinceTime', formatTime(since));
  }
  if (problems.length > 0) throw invalid({ group: '', kind: 'PodLogOptions' }, name, problems);
  return forwarded;
}

async function refusalOf({ status: code, body }: Reply, name: string): Promise<ApiError> {
  const text = String(await readStart(body, MAX_ERROR_BYTES));
  if (code < 400) return unclassified(`the kubelet answered ${code}, and redirects are not followed`);
  if (code === 500) return internalError(text);
  if (code === 400) return badRequest(text);
  const reason = REASONS[code] ?? (code >= 500 ? 'InternalError' : '');
  return new ApiError(code, reason, `the kubelet answered ${code}: ${text} (pods/log ${name})`, {
    name,
    kind: 'pods/log',
  });
}

export async function log(exchange: Exchange, operation: Operation): Promise<void> {
  if (!parseAccept(exchange.header('accept')).some((offer) => ALL_TYPES.some((type) => covers(offer, type))))
    throw notAcceptable('logs are plain text, but the request must accept */* or a media type of the API');
  const query = kubeletQueryOf(exchange, operation);
  const pod = await readObject<Pod>(operation, 'pods', operation.namespace, operation.name);
  const container = containerOf(pod, exchange.query.get('container') ?? undefined);
  if (!pod.spec.nodeName) return exchange.send(204, undefined, '');

  const kubelet = await kubeletOfPod(operation, pod);
  const trusting = isSet(exchange.query, 'insecureSkipTLSVerifyBackend') && { client: operation.core.use(trustingKubeletClient) };
  const path = kubeletPath('containerLogs', operation, container, query);
  const reply = await askKubelet({ ...kubelet, ...trusting }, { method: 'GET', path, signal: exchange.signal });
  if (reply.status > 206) throw await refusalOf(reply, operation.name);
  if (!asksForWebSocket(exchange)) return streamBody(exchange, 200, { 'content-type': 'text/plain' }, reply.body);

  const client = await acceptWebSocket(exchange, ['binary.k8s.io', 'base64.binary.k8s.io']);
  if (!client) return;
  const isText = client.protocol.startsWith('base64');
  for await (const chunk of reply.body) await sendMessage(client, isText ? chunk.toString('base64') : chunk);
  client.close(1000);
}
