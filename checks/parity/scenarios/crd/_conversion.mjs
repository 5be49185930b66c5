// A definition whose two versions a mock webhook converts: v1 (stored) has `spec.size`, v2 calls it `spec.amount`.
import { mock, reply } from '../webhook/_mock.mjs';
import { install, integer, object, version } from './_custom.mjs';

const FIELD = { v1: 'size', v2: 'amount' };

function convert({ spec, ...rest }, apiVersion) {
  const fieldOf = (name) => FIELD[name.split('/')[1]];
  return { ...rest, apiVersion, spec: { [fieldOf(apiVersion)]: spec?.[fieldOf(rest.apiVersion)] } };
}

/** Returns both versions' verbs and the `hook`: set `hook.tamper(response)` to alter its answers, read `hook.reviews`. */
export async function installConverted(t, { reviewVersions = ['v1'], v1: moreV1, v2: moreV2 } = {}) {
  const hook = { reviews: [] };
  const { url, caBundle, stop } = await mock(t, (_request, response, text) => {
    hook.reviews.push(JSON.parse(text));
    const { request, ...type } = JSON.parse(text);
    const convertedObjects = request.objects.map((item) => convert(item, request.desiredAPIVersion));
    const answer = { uid: request.uid, result: { status: 'Success' }, convertedObjects };
    hook.tamper?.(answer);
    reply(response, 200, { ...type, response: answer });
  });
  const v1 = await install(t, {
    versions: [
      version('v1', { spec: object({ size: integer() }), ...moreV1 }),
      version('v2', { spec: object({ amount: integer() }), ...moreV2 }),
    ],
    conversion: { strategy: 'Webhook', webhook: { clientConfig: { url, caBundle }, conversionReviewVersions: reviewVersions } },
  });
  return { v1, v2: v1.at('v2'), hook, stop };
}
