// Inputs that are too big, too deep or too slow to work through (see ../oversize-inputs.mjs). Each must get a quick
// refusal or a quick correct answer, while another client's latency and the server's memory stay sane.
import { memory, resetPeakMemory } from '../../bench/usage.mjs';
import { timed, within } from '../../bench/waiting.mjs';
import { PROTOBUF_TYPE } from '../../bench/wire.mjs';
import { attempt, CONFIG_MAPS, describe, milliseconds } from '../drill.mjs';
import { rawGet, statusOf } from '../http1.mjs';
import { oversizeInputs, SAMPLE_CRD } from '../oversize-inputs.mjs';

const MAX_ANSWER_MS = 5000;
const MAX_BYSTANDER_MS = 1000;
const MAX_GROWTH_MIB = 300;

async function send(drill, input) {
  if (input.request) {
    const client = drill.client();
    const [method, path, options] = input.request;
    return attempt(client, method, path, { ...options, timeoutMs: MAX_ANSWER_MS }).finally(client.close);
  }
  const { ms, result } = await timed(() =>
    within(MAX_ANSWER_MS, 'the reply', statusOf(rawGet(drill, drill.operator, ...input.rawGet))).catch(() => 'no reply'),
  );
  return { ms, status: result, error: String(result) };
}

export default async function oversize(drill) {
  const samples = await drill.install(SAMPLE_CRD);
  const small = await drill.call('POST', samples, {
    apiVersion: 'harness.example.com/v1',
    kind: 'Sample',
    metadata: { name: 'small' },
    spec: { free: { text: 'x'.repeat(100) } },
  });
  await drill.call('POST', CONFIG_MAPS, { metadata: { name: 'small' }, data: { text: 'x'.repeat(100) } });
  const { bytes } = await drill.client().request('GET', `${CONFIG_MAPS}/small`, { headers: { accept: PROTOBUF_TYPE } });
  const inputs = oversizeInputs(samples, bytes);

  resetPeakMemory(drill.server);
  const before = memory(drill.server).rss;
  const stopBystander = drill.bystander();
  let slowest = { ms: 0 };
  for (const input of inputs) {
    const reply = await send(drill, input);
    drill.note(`${input.name}: ${reply.status} in ${milliseconds(reply.ms)}`);
    if (!drill.server.process.isRunning()) throw new Error(`the server died of ${input.name}`);
    const isAllowed =
      input.allowed.includes(reply.status) || (input.allowed.includes('4xx') && reply.status >= 400 && reply.status < 500);
    drill.expect(isAllowed, `${input.name} gave ${describe(reply)}`);
    if (reply.status === 200 && input.verify) drill.expect(input.verify(reply.body), `${input.name} got a wrong answer`);
    if (reply.ms > slowest.ms) slowest = { ms: reply.ms, name: input.name };
  }
  const longestWait = await stopBystander();
  const growth = memory(drill.server).peak - before;

  drill.expect(longestWait <= MAX_BYSTANDER_MS, `another client waited ${milliseconds(longestWait)}`);
  drill.expect(growth <= MAX_GROWTH_MIB, `memory grew by over ${MAX_GROWTH_MIB} MiB`);
  drill.expect(
    (await drill.call('GET', `${samples}/small`)).metadata.resourceVersion === small.metadata.resourceVersion,
    'a refused patch changed its object',
  );
  return `${inputs.length} inputs, slowest ${milliseconds(slowest.ms)} (${slowest.name}); others waited at most ${milliseconds(longestWait)}; memory +${Math.round(growth)} MiB`;
}
