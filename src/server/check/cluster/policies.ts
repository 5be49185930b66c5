// Words what a validating policy has against an object, and finds the field that it is about.
import { describe, type Objection } from '../../../features/admission/policy/ruling.ts';
import type { Remark } from '../finding.ts';
import type { Manifest } from '../input/manifests.ts';
import { pathTo } from '../locate.ts';

export const MAY_QUOTE_SECRET = 'the message is not shown, as it may quote a Secret';

const NEVER_SECRET = /\b(object|params)\.(metadata\.(name|namespace|labels)|type)\b/g;
const READS_OBJECTS = /\b(object|params|variables)\b/;
const FIELD_IN_EXPRESSION = /(?<![\w.])object((?:\.\??\w+\b(?!\())+)/g;

/** An expression can cut a value up or recode it, so that searching the message for it is not enough. */
function mayQuoteSecret({ id }: Manifest, { policy: { spec }, failure }: Objection): boolean {
  if (!failure || (id.kind !== 'Secret' && spec.paramKind?.kind !== 'Secret')) return false;
  const computed = spec.validations?.[failure.index]?.messageExpression ?? '';
  return failure.isError || READS_OBJECTS.test(computed.replace(NEVER_SECRET, ''));
}

/** Of the fields that the expression names, the one that leads furthest into the object. */
function fieldOf({ object }: Manifest, expression: string): string | undefined {
  const fields = [...expression.matchAll(FIELD_IN_EXPRESSION)].map(([, field = '']) => field.slice(1).replaceAll('?', ''));
  return fields.sort((a, b) => pathTo(object, b).length - pathTo(object, a).length || b.length - a.length)[0];
}

export function remarkOfObjection(manifest: Manifest, objection: Objection): Remark {
  const { policy, failure, isRefusal } = objection;
  const validation = failure && policy.spec.validations?.[failure.index];
  const fixed = failure?.isError ? `an expression failed, and ${MAY_QUOTE_SECRET}` : validation?.message;
  const why = mayQuoteSecret(manifest, objection) ? (fixed ?? MAY_QUOTE_SECRET) : objection.message;
  // An error may also be one of a match condition.
  const isAboutIt = validation && (!failure.isError || failure.message.includes(validation.expression.trim()));
  return {
    severity: isRefusal ? 'error' : 'warning',
    message: `${describe(objection)} ${isRefusal ? 'denied request' : 'warns'}: ${why}`,
    field: isAboutIt ? fieldOf(manifest, validation.expression) : undefined,
  };
}
