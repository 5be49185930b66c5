// An ABAC policy file, and questions to put to it.
import { file } from './_setup.mjs';

export const line = (spec) => JSON.stringify({ apiVersion: 'abac.authorization.kubernetes.io/v1beta1', kind: 'Policy', spec });
export const abac = (dir, mode, lines) => ({
  'authorization-mode': mode,
  'authorization-policy-file': file(dir, 'policy.jsonl', `${lines.join('\n')}\n`),
});

/** Each question is "VERB /path" or "VERB [group:]resource[/subresource] [namespace]". Records whether `caller` may, and whether it is a firm denial. */
export async function recordAnswers(t, caller, ...questions) {
  for (const question of questions) {
    const [verb, target, namespace] = question.split(' ');
    const [, group = '', resource, subresource] = target.match(/^(?:(.*):)?([^/]*)(?:\/(.*))?$/);
    const about = target.startsWith('/')
      ? { nonResourceAttributes: { verb, path: target } }
      : { resourceAttributes: { verb, group, resource, subresource, namespace } };
    const { status } = (
      await t.quietly.post('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec: { ...caller, ...about } })
    ).body;
    t.record(`${JSON.stringify(caller)} ${question}`, { allowed: status.allowed, denied: status.denied });
  }
}
