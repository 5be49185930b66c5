// Tells the owner of a definition from before apiextensions.k8s.io/v1 what keeps its schemas from being structural.
import { clone, isEqual } from '../../base/json.ts';
import { describeProblems, type Problem } from '../../base/problems.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { CustomResourceDefinition } from '../../model/schema/types/apiextensions-v1.ts';
import { Field } from '../../model/validation/field.ts';
import type { Core } from '../../rest/core.ts';
import { DEFINITIONS } from './definition.ts';
import { type Condition, condition, NON_STRUCTURAL, setCondition } from './kinds/conditions.ts';
import { survey } from './kinds/schema.ts';
import { checkStructure } from './kinds/schema-structure.ts';
import { amendStatus } from './status.ts';

const MAX_SHOWN_PROBLEMS = 100;

async function judge({ features }: Core, crd: CustomResourceDefinition): Promise<Condition | undefined> {
  const problems: Problem[] = [];
  const spec = new Field(crd, { object: crd, old: undefined, features, problems }).at('spec');
  if (crd.spec.preserveUnknownFields) spec.at('preserveUnknownFields').invalid('must be false');
  for (const version of spec.at('versions').items()) {
    const schema = version.value.schema?.openAPIV3Schema;
    if (!schema) continue;
    const root = version.child('schema').child('openAPIV3Schema', schema);
    if (!survey(root).isReadable) {
      const message = `the schema of ${version.value.name} has a keyword that is not supported, such as $ref`;
      return { type: NON_STRUCTURAL, status: 'Unknown', reason: 'StructuralError', message };
    }
    await checkStructure(root);
  }
  if (problems.length === 0) return undefined;
  return condition(NON_STRUCTURAL, true, 'Violations', describeProblems(problems.slice(0, MAX_SHOWN_PROBLEMS)));
}

export async function updateStructureCondition(core: Core, name: string): Promise<void> {
  const judged = core.objects.view<CustomResourceDefinition>(DEFINITIONS).entry('', name)?.read();
  if (!judged) return;
  const verdict = await judge(core, judged);
  await amendStatus(core, name, (crd) => {
    // A newer spec is judged in its turn.
    if (crd.metadata.generation !== judged.metadata.generation) return false;
    const before = clone(crd.status);
    if (verdict) setCondition(crd, verdict, formatTime(core.clock.now()));
    else crd.status.conditions = crd.status.conditions?.filter(({ type }) => type !== NON_STRUCTURAL);
    return !isEqual(before, crd.status);
  });
}
