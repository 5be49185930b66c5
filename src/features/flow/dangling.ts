// The Dangling condition of each flow schema says whether its priority level is missing.
import { hasReason } from '../../base/errors.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { FlowSchema, FlowSchemaCondition } from '../../model/schema/types/flowcontrol-v1.ts';
import type { Core } from '../../rest/core.ts';
import { LEVELS, SCHEMAS } from './resources.ts';

const WRITER = { subresource: 'status', manager: 'api-priority-and-fairness-config-consumer-v1', skipAdmission: true };

/**
 * Undefined when the schema's condition is right already. The message is not compared: a kube-apiserver on the same etcd
 * words it differently, and the two would overwrite each other for ever.
 */
function neededCondition({ objects, clock }: Core, { spec, status }: FlowSchema): FlowSchemaCondition | undefined {
  const { name } = spec.priorityLevelConfiguration;
  const exists = objects.view(LEVELS).entry('', name) !== undefined;
  const condition = { type: 'Dangling', status: exists ? 'False' : 'True', reason: exists ? 'Found' : 'NotFound' };
  const current = status.conditions?.find(({ type }) => type === condition.type);
  if (current?.status === condition.status && current.reason === condition.reason) return undefined;
  return {
    ...condition,
    lastTransitionTime: formatTime(clock.now()),
    message: `Its priority level ${exists ? 'exists' : 'does not exist'}`,
  };
}

export async function updateConditions(core: Core): Promise<void> {
  async function update(schema: FlowSchema): Promise<void> {
    const condition = neededCondition(core, schema);
    if (!condition) return;
    const configuration = { metadata: { name: schema.metadata.name }, status: { conditions: [condition] } };
    await core.objects.apply(SCHEMAS, configuration, WRITER).catch((error) => {
      if (!hasReason(error, 'NotFound')) throw error;
    });
  }
  await Promise.all(core.objects.view<FlowSchema>(SCHEMAS).listReadable().map(update));
}
