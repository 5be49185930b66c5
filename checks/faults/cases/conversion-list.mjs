// A client lists 72 MB of custom resources in a version that needs a conversion webhook. The list must be served, with
// every object converted. The server may call the webhook as often as it likes.
// The reference: holds, with one call for each object.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { attempt, describe } from '../drill.mjs';
import { customObject, freeFormCrd, insist, seed, strain } from '../strain.mjs';

const OBJECTS = 720;
const TEXT = 'y'.repeat(100_000);

/** A webhook on loopback that writes each object's new version into its spec. `batches` gains the size of each call. */
export async function converter(drill, batches) {
  const { serving, ca } = drill.server.pki;
  async function answer(request) {
    const {
      apiVersion,
      kind,
      request: { uid, objects, desiredAPIVersion },
    } = await json(request);
    batches.push(objects.length);
    const convertedObjects = objects.map((object) => ({
      ...object,
      apiVersion: desiredAPIVersion,
      spec: { ...object.spec, convertedTo: desiredAPIVersion },
    }));
    return JSON.stringify({ apiVersion, kind, response: { uid, result: { status: 'Success' }, convertedObjects } });
  }
  const listener = https.createServer(
    { cert: readFileSync(serving.cert), key: readFileSync(serving.key) },
    (request, response) => {
      answer(request).then(
        (text) => response.setHeader('content-type', 'application/json').end(text),
        () => response.destroy(),
      );
    },
  );
  await once(drill.own(listener).listen(0, '127.0.0.1'), 'listening');
  return { url: `https://127.0.0.1:${listener.address().port}/`, caBundle: readFileSync(ca.cert, 'base64') };
}

export default async function conversionList(drill) {
  const batches = [];
  const crd = freeFormCrd('Essay');
  crd.spec.versions.push({ ...crd.spec.versions[0], name: 'v2', storage: false });
  crd.spec.conversion = {
    strategy: 'Webhook',
    webhook: { conversionReviewVersions: ['v1'], clientConfig: await converter(drill, batches) },
  };
  await seed(drill, await drill.install(crd), OBJECTS, (index) =>
    customObject('Essay', { name: `essay-${index}` }, { text: TEXT }),
  );

  const client = drill.client();
  return strain(drill, async () => {
    const reply = await insist(drill, (timeoutMs) => attempt(client, 'GET', '/apis/drill.example.com/v2/essays', { timeoutMs }));
    const items = drill.expect(reply.status === 200, `the list gave ${describe(reply)}`) ? reply.body.items : [];
    const converted = items.filter(({ spec }) => spec.convertedTo === 'drill.example.com/v2' && spec.text === TEXT).length;
    drill.expect(converted === OBJECTS, `the list held ${converted} of ${OBJECTS} converted objects`);
    return `${reply.status} after ${batches.length} calls of up to ${Math.max(0, ...batches)} objects`;
  });
}
