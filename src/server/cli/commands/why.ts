// `pinnace why`: asks a running server why something is allowed, or what became of a request.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { ConfigurationError, messageOf } from '../../../base/errors.ts';
import { isObject, type Json } from '../../../base/json.ts';
import { closestWord } from '../../../base/suggest.ts';
import { integer, path, repeated, text, toggle } from '../../../config/flag.ts';
import { type Endpoint, readClientKubeconfig } from '../../../config/kubeconfig.ts';
import { ACCESS_PATH, type AccessReport, REQUESTS_PATH, type RequestsReport } from '../../../features/why/protocol.ts';
import { accessText, printable, requestsText } from '../../../features/why/text.ts';
import { call } from '../../../http/client/call.ts';
import { Client } from '../../../http/client/client.ts';
import { parseJson, stringifyJson } from '../../../model/codec/json.ts';
import { parseArguments, unknownWord, type Values } from '../arguments.ts';
import { describeFlags, wantsHelp } from '../help.ts';
import { defaultFolder } from '../local-folder.ts';

const TIMEOUT_MS = 60_000;
const MAX_REPLY_BYTES = 256 * 1024 * 1024;

const USAGE = `Asks a running server why. It needs an administrator's kubeconfig.

  pinnace why can USER VERB RESOURCE [NAME]   the binding and rule that allow it, or what is missing
  pinnace why refused [RESOURCE [NAME]]       the last request that was refused
  pinnace why object RESOURCE NAME            the last writes to an object, and who changed what in each
  pinnace why request AUDIT-ID                the request with this Audit-Id header

RESOURCE is as for kubectl, such as po, deployments.apps or pods/log. For "can" it may be a path, such as /metrics.
-n, -A and -o are short for --namespace, --all-namespaces and --output.

Flags:
`;

const FLAGS = {
  kubeconfig: path('The kubeconfig. By default $KUBECONFIG, or else that of "pinnace up", or else ~/.kube/config.'),
  context: text('', 'The context in the kubeconfig. By default its current one.'),
  namespace: text('', "The namespace. By default the context's."),
  'all-namespaces': toggle(false, 'Ask about all namespaces at once.'),
  group: repeated('For "can": a group that the user is in.'),
  user: text('', 'For "refused" and "object": only the requests of this user.'),
  last: integer(0, 'How many requests to show. By default 5 for "object", and otherwise 1.'),
  output: text('text', 'text or json.'),
};
const SHORT_FLAGS = { n: 'namespace', A: 'all-namespaces', o: 'output' };

type Given = Values<typeof FLAGS>;

interface Question {
  readonly path: string;
  /** The parameters that its operands fill, and how many of them must be given. */
  readonly operands: readonly string[];
  readonly needed: number;
  readonly fixed?: Record<string, string>;
}

const QUESTIONS = new Map<string, Question>([
  ['can', { path: ACCESS_PATH, operands: ['user', 'verb', 'resource', 'name'], needed: 3 }],
  ['refused', { path: REQUESTS_PATH, operands: ['resource', 'name'], needed: 0, fixed: { refused: 'true' } }],
  ['object', { path: REQUESTS_PATH, operands: ['resource', 'name'], needed: 2, fixed: { last: '5' } }],
  ['request', { path: REQUESTS_PATH, operands: ['auditID'], needed: 1 }],
]);

function kubeconfigPaths({ kubeconfig }: Given): string[] {
  if (kubeconfig) return [kubeconfig];
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const usual = [join(defaultFolder(), 'admin.kubeconfig'), join(homedir(), '.kube', 'config')];
  const found = listed.length > 0 ? listed.filter(existsSync) : usual.filter(existsSync).slice(0, 1);
  if (found.length > 0) return found;
  const places = (listed.length > 0 ? listed : usual).join(' or ');
  throw new ConfigurationError(`there is no kubeconfig at ${places}: give --kubeconfig, or start "pinnace up"`);
}

function queryOf(question: Question, words: readonly string[], given: Given, namespace: string): URLSearchParams {
  const misplaced = (question.path === ACCESS_PATH ? (['user', 'last'] as const) : (['group'] as const)).find(
    (flag) => flag in given,
  );
  if (misplaced) throw new ConfigurationError(`--${misplaced} does not apply to this question (see --help)`);
  if (given.namespace && !words.length) throw new ConfigurationError('--namespace needs a RESOURCE (see --help)');
  const query = new URLSearchParams(question.fixed);
  for (const [index, word] of words.entries()) query.set(question.operands[index] as string, word);
  if (!given['all-namespaces']) query.set('namespace', given.namespace || namespace);
  if (given.user) query.set('user', given.user);
  if (given.last !== undefined) query.set('last', String(given.last));
  for (const group of given.group ?? []) query.append('group', group);
  return query;
}

async function ask(endpoint: Endpoint, target: string): Promise<Json> {
  const { origin, pathname } = endpoint.url;
  const client = new Client(endpoint);
  const url = new URL(origin + pathname.replace(/\/$/, '') + target);
  const options = { headers: { 'user-agent': 'pinnace' }, signal: AbortSignal.timeout(TIMEOUT_MS), maxBytes: MAX_REPLY_BYTES };
  const { status, body } = await call(client, { ...endpoint, url }, options)
    .catch((error) => Promise.reject(new ConfigurationError(`cannot reach ${origin}: ${messageOf(error)}`)))
    .finally(() => client.close());
  const reply = await Promise.resolve(body)
    .then(parseJson)
    .catch(() => undefined);
  if (!isObject(reply) || (status !== 200 && typeof reply.message !== 'string'))
    throw new ConfigurationError(`${origin} answered ${status} with no explanation; only Pinnace can say why`);
  if (status === 200) return reply;
  const advice = status === 401 || status === 403 ? '; "pinnace why" needs the rights of cluster-admin' : '';
  throw new ConfigurationError(printable(`${reply.message}${advice}`));
}

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(USAGE + describeFlags(FLAGS));
  const { given, operands } = parseArguments(FLAGS, args, SHORT_FLAGS);
  const [verb = '', ...words] = operands;
  const question = QUESTIONS.get(verb);
  if (!question && closestWord(verb, QUESTIONS.keys())) throw unknownWord('question', verb, QUESTIONS.keys());
  if (!question || words.length < question.needed || words.length > question.operands.length)
    throw new ConfigurationError(`ask one of these (see --help):\n${USAGE.split('\n\n')[1]}`);
  const { output = 'text' } = given;
  if (output !== 'text' && output !== 'json') throw new ConfigurationError('--output must be text or json');

  const { endpoint, namespace } = readClientKubeconfig('kubeconfig', kubeconfigPaths(given), given.context);
  const report: unknown = await ask(endpoint, `${question.path}?${queryOf(question, words, given, namespace)}`);
  if (output === 'json') console.log(stringifyJson(report, true));
  else if (question.path === ACCESS_PATH) console.log(accessText(report as AccessReport));
  else console.log(requestsText((report as RequestsReport).requests));
}
