// Prints a finding as a scenario file, which `npm run parity -- FILE` runs as it is.
import type { Finding } from './shrink.ts';
import { CLUSTER_IP, encodeBody, JSON_TYPE, NAMESPACE, type Step, UID, urlOf, VERSION } from './step.ts';
import { textAt } from './tree.ts';

const EXPRESSIONS = {
  [NAMESPACE]: 't.ns',
  [UID]: 'last.metadata.uid',
  [VERSION]: 'last.metadata.resourceVersion',
  [CLUSTER_IP]: 'last.spec.clusterIP',
};
const USES_LAST = /\$\{last\./;

function literal(text: string): string {
  const escaped = text.replace(/[`\\]|\$\{/g, '\\$&').replaceAll('\n', '\\n');
  return `\`${Object.entries(EXPRESSIONS).reduce((code, [mark, value]) => code.replaceAll(mark, `\${${value}}`), escaped)}\``;
}

function request(step: Step): string {
  const body = encodeBody(step);
  const headers = {
    ...(body && body.type !== JSON_TYPE && { 'content-type': body.type }),
    ...(step.accept && { accept: step.accept }),
  };
  const content =
    body &&
    (typeof body.content === 'string' ? literal(body.content) : `Buffer.from('${body.content.toString('base64')}', 'base64')`);
  const options = [content && `body: ${content}`, Object.keys(headers).length > 0 && `send: ${JSON.stringify(headers)}`];
  const remark = Buffer.isBuffer(body?.content) ? ` // ${JSON.stringify(step.body)}` : '';
  return `await t.send('${step.method}', ${literal(urlOf(step))}, { ${options.filter(Boolean).join(', ')} });${remark}`;
}

export function describe({ kind, collection, definition, steps, difference }: Finding): string {
  const lines = steps.flatMap((step) => {
    const code = request(step);
    const object = `${collection}/${step.path.slice(collection.length).split('/')[1]}`;
    return USES_LAST.test(code) ? [`last = (await t.quietly.get(${literal(object)})).body;`, code] : [code];
  });
  if (lines.some((line) => USES_LAST.test(line))) lines.unshift('let last;');
  if (definition) {
    lines.unshift(
      `await t.quietly.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', ${JSON.stringify(definition)});`,
      `await t.eventually('it is served', async () => (await t.quietly.get(${literal(collection)})).status === 200);`,
    );
  }
  const messages = (['reference', 'product'] as const).flatMap((side) => {
    const said = textAt(difference[side].body, 'message') ?? difference[side].headers.warning;
    return said ? `the ${side} says: ${JSON.stringify(said).slice(0, 700)}` : [];
  });
  return [
    ...[...difference.lines.slice(0, 5), ...messages].map((line) => `// ${line.replaceAll('\n', ' ')}`),
    "export { flags } from './kinds/_sweep.mjs';",
    'export const observing = { managedFields: true };',
    'export default {',
    `  async ${JSON.stringify(`${kind}: ${difference.signature}`)}(t) {`,
    ...lines.map((line) => `    ${line}`),
    '  },',
    '};\n',
  ].join('\n');
}
