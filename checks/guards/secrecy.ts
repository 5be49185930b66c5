// What keeps a Secret's values out of logs and records.
import type { Guarded } from './guard.ts';

const tests = ['features/audit/secrets'];

export const SECRECY: readonly Guarded[] = [
  {
    file: 'features/audit/event.ts',
    tests,
    guards: [
      ["a Secret's errors are withheld", 'isConfidential || info', 'info'],
      ["a ConfigMap's errors are withheld", "|| info.resource === 'configmaps'", ''],
      ["a parser's errors are withheld", '|| code === 400', ''],
      ['Metadata has no body', 'if (this.wantsRequest) this.#requestObject', 'this.#requestObject'],
    ],
  },
  {
    file: 'base/confidential.ts',
    tests,
    guards: [
      ["a webhook's words are withheld whatever its reason", "message.startsWith('admission webhook')", 'false'],
      ['a path loses its keys', "field.split('[', 1).join()", 'field'],
    ],
  },
  {
    file: 'features/admission/webhook/mutating.ts',
    tests,
    guards: [["a webhook's patch is withheld", '!caller.isBodyAudited', 'false']],
  },
  {
    file: 'features/admission/webhook/dispatcher.ts',
    tests,
    guards: [["a webhook's reply is not logged", 'request.caller.isConfidential &&', 'false &&']],
  },
  {
    file: 'features/admission/policy/ruling.ts',
    tests,
    guards: [["a policy's error is withheld", 'isError && isConfidential', 'false']],
  },
  {
    file: 'features/admission/steps.ts',
    tests,
    guards: [["a step's message is not kept", 'message: undefined, edits', 'edits']],
  },
  { file: 'server/pipeline.ts', tests, guards: [["a fault's message is not logged", 'exchange.isConfidential ?', 'false ?']] },
  {
    file: 'features/why/recent.ts',
    tests,
    guards: [
      ['an error is not kept', '!trail.isConfidential || !exchange.isBodyRead', 'true'],
      ['a body is not kept', '!sent || trail.isConfidential', '!sent'],
    ],
  },
];
