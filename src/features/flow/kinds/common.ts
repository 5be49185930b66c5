// What flow schemas and priority levels have in common.
import { clone } from '../../../base/json.ts';
import type { FlowSchema, FlowSchemaCondition } from '../../../model/schema/types/flowcontrol-v1.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { each, fields, isBlank, required } from '../../../model/validation/rules.ts';
import type { Part } from '../../../rest/kind.ts';

export const API_VERSION = 'flowcontrol.apiserver.k8s.io/v1';

/** For a union whose `tag` names the one member that must be set. `members` gives that member for each tag, if it has one. */
export function tagged<T extends object>(
  tag: keyof T & string,
  members: Readonly<Record<string, [keyof T & string, Rule<never>] | []>>,
): Rule<T> {
  return (field) => {
    const chosen = String(field.value[tag] ?? '');
    if (!Object.hasOwn(members, chosen)) return field.child(tag, chosen).notSupported(Object.keys(members).sort());
    for (const [word, [name, rule]] of Object.entries(members)) {
      if (!name || !rule) continue;
      const member = field.child(name, field.value[name] as never);
      if (word === chosen) member.check(rule);
      else if (!isBlank(member.value)) member.forbidden(`must be left out when ${tag} is ${chosen}`);
    }
  };
}

function uniqueTypes(conditions: Field<readonly FlowSchemaCondition[]>): void {
  const seen = new Set<string>();
  for (const condition of conditions.items()) {
    const { type = '' } = condition.value;
    if (seen.has(type)) condition.child('type', type).duplicate();
    seen.add(type);
  }
}

export function statusPart<T extends Pick<FlowSchema, 'metadata' | 'status'>>(): Part<T> {
  return {
    ignored: [['metadata'], ['spec']],
    prepare(object, { old }) {
      const { managedFields, resourceVersion } = object.metadata;
      object.metadata = { ...clone(old.metadata), managedFields, resourceVersion };
    },
    validate(object) {
      const conditions = object.child('status').child('conditions', object.value.status.conditions);
      conditions.check(uniqueTypes, each(fields<FlowSchemaCondition>({ type: required() })));
    },
  };
}
