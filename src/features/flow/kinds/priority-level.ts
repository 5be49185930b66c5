import { getMember, isEqual } from '../../../base/json.ts';
import type {
  ExemptPriorityLevelConfiguration,
  LimitedPriorityLevelConfiguration,
  LimitResponse,
  PriorityLevelConfiguration,
  PriorityLevelConfigurationSpec,
  QueuingConfiguration,
} from '../../../model/schema/types/flowcontrol-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import { dnsSubdomain } from '../../../model/validation/names.ts';
import { atLeast, between, fields, nonNegative, required } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import { type Column, defineKind } from '../../../rest/kind.ts';
import { MANDATORY_LEVELS } from './built-in.ts';
import { API_VERSION, statusPart, tagged } from './common.ts';
import { priorityLevelBeta2, priorityLevelBeta3, ZERO_SHARES_ANNOTATION } from './priority-level-betas.ts';
import { flowControlVersions } from './versions.ts';

/** A hand of queues is dealt from one hash, which has only so many bits. */
const MAX_HAND_BITS = 60;

function checkHandSize(queuing: Field<QueuingConfiguration>): void {
  const { queues, handSize } = queuing.value;
  const field = queuing.at('handSize');
  if (handSize <= 0) field.invalid('must be positive');
  else if (handSize > queues) field.invalid(`must not exceed queues (${queues})`);
  else if (Math.log2(queues) * handSize > MAX_HAND_BITS)
    field.invalid(`handSize × log2(queues) must not exceed ${MAX_HAND_BITS}`);
}

const queuing = fields<QueuingConfiguration>({ queueLengthLimit: atLeast(1), queues: between(1, 10_000_000) }, checkHandSize);
const shares = { nominalConcurrencyShares: nonNegative, lendablePercent: between(0, 100) };
const limited = fields<LimitedPriorityLevelConfiguration>({
  ...shares,
  borrowingLimitPercent: nonNegative,
  limitResponse: tagged<LimitResponse>('type', { Queue: ['queuing', required(queuing)], Reject: [] }),
});
const specRules = tagged<PriorityLevelConfigurationSpec>('type', {
  Exempt: ['exempt', fields<ExemptPriorityLevelConfiguration>(shares)],
  Limited: ['limited', required(limited)],
});

function validate(object: Field<PriorityLevelConfiguration>): void {
  const spec = object.at('spec');
  const { name = '', annotations } = object.value.metadata;
  const fixed = getMember(MANDATORY_LEVELS, name);
  if (getMember(annotations, ZERO_SHARES_ANNOTATION) !== undefined) {
    object.at('metadata').at('annotations').forbidden(`${ZERO_SHARES_ANNOTATION} belongs to v1beta3 only`);
  }
  if ((name === 'exempt') !== (spec.value.type === 'Exempt'))
    spec.at('type').invalid("must be Exempt for the level named 'exempt', and for no other");
  spec.check(specRules);
  if (fixed && !isEqual({ ...spec.value, ...(fixed.exempt && { exempt: fixed.exempt }) }, fixed)) {
    spec.invalid(`the spec of '${name}' is fixed${fixed.exempt ? ', but for spec.exempt' : ''}`);
  }
}

function defaults({ spec: { exempt, limited } }: PriorityLevelConfiguration): void {
  if (exempt) {
    exempt.nominalConcurrencyShares ??= 0;
    exempt.lendablePercent ??= 0;
  }
  if (!limited) return;
  limited.nominalConcurrencyShares ??= 30;
  limited.lendablePercent ??= 0;
  const { queuing } = limited.limitResponse;
  if (!queuing) return;
  queuing.queues ||= 64;
  queuing.handSize ||= 8;
  queuing.queueLengthLimit ||= 50;
}

function queuingColumn(
  name: string,
  description: string,
  member: keyof QueuingConfiguration,
): Column<PriorityLevelConfiguration> {
  return column(name, description, ({ spec }) => spec.limited?.limitResponse.queuing?.[member] ?? '<none>');
}

export const priorityLevel = defineKind<PriorityLevelConfiguration>({
  apiVersion: API_VERSION,
  kind: 'PriorityLevelConfiguration',
  resource: 'prioritylevelconfigurations',
  isNamespaced: false,
  versions: flowControlVersions(priorityLevelBeta3, priorityLevelBeta2),
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  defaults,
  validate,
  generation: ({ spec }) => spec,
  status: statusPart(),
  columns: [
    nameColumn,
    column('Type', 'Whether its requests are limited.', ({ spec }) => spec.type),
    column(
      'NominalConcurrencyShares',
      "Its share of the server's seats.",
      ({ spec }) => spec.limited?.nominalConcurrencyShares ?? '<none>',
    ),
    queuingColumn('Queues', 'How many queues it has.', 'queues'),
    queuingColumn('HandSize', 'How many of them one flow may use.', 'handSize'),
    queuingColumn('QueueLengthLimit', 'How many requests may wait in each.', 'queueLengthLimit'),
    ageColumn,
  ],
});
