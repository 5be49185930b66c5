import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../support/files.ts';
import { serveGrpc } from '../../support/grpc.ts';
import { launch } from '../../support/server.ts';

const TRACE = '0af7651916cd43dd8448eb211c80319c';

/** The spans of one request, which asks to be sampled. They are sent when the server stops. */
async function spansOf(samplingRatePerMillion, caller, flags = {}) {
  const [socket, spans] = [join(scratchFolder(), 'otlp.sock'), []];
  function Export(request) {
    for (const span of request.message(1).message(2).messages(2))
      spans.push([span.text(5), span.bytes(1).toString('hex') === TRACE]);
    return {};
  }
  onTestFinished(await serveGrpc(socket, { Export }));
  const file = {
    apiVersion: 'apiserver.config.k8s.io/v1beta1',
    kind: 'TracingConfiguration',
    endpoint: `unix://${socket}`,
    samplingRatePerMillion,
  };
  const api = await launch({
    flags: (write) => ({ 'tracing-config-file': write('tracing.json', JSON.stringify(file)), ...flags }),
  });
  await api.as(caller).get('/api/v1/namespaces/default/pods/one', { traceparent: `00-${TRACE}-b7ad6b7169203331-01` });
  await api.stop();
  return spans;
}

const NAME = 'GET /api/v1/namespaces/{:namespace}/pods/{:name}';

test.each([
  ['an administrator continues a trace', 0, { user: 'root', groups: ['system:masters'] }, [[NAME, true]]],
  ['another user cannot have a request sampled', 0, { user: 'eve' }, []],
  ['a sampled request of another user begins a trace', 1_000_000, { user: 'eve' }, [[NAME, false]]],
])('%s', async (_, rate, caller, wanted) => expect(await spansOf(rate, caller)).toEqual(wanted), 15_000);

test('with its gate off, nothing is sent', async () => {
  const flags = { 'emulated-version': ['1.33'], 'feature-gates': { APIServerTracing: 'false' } };
  expect(await spansOf(1_000_000, { user: 'eve' }, flags)).toEqual([]);
});
