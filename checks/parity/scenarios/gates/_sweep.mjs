// The sweep of the kinds, cut down to what a gate adds. A kind with `fields` keeps only the cases whose path matches it.
import { flags as quiet, sweep } from '../kinds/_sweep.mjs';
import { switches } from './_gates.mjs';

export const sweepFlags = (wanted, more) => ({ ...quiet, ...switches(wanted), ...more });

const UNCHANGED = /^(create and read back|protobuf round trip|protobuf bytes|write the status|table)$/;

function isKept({ fields }, sample, text) {
  if (!fields || text.startsWith('try ')) return true;
  if (sample === 'minimal') return false;
  return UNCHANGED.test(text) || fields.test(text.replace(/^update /, '').split(' ')[0]);
}

export function sweepGated(kinds, variant) {
  return Object.fromEntries(
    kinds.flatMap((kind) => {
      const label = kind.label ?? kind.kind;
      const tuned = { ...variant, ...kind.tune?.(variant) };
      return Object.entries(sweep([kind], tuned)).filter(([name]) =>
        isKept(
          kind,
          ...name
            .slice(label.length + 1)
            .match(/^(.*?): (.*)$/s)
            .slice(1),
        ),
      );
    }),
  );
}

/** A `tune` for kinds whose rules are mostly swept elsewhere: only this part of the paths is spoiled. */
export const thinned =
  (part) =>
  ({ share }) => ({ share: Object.fromEntries(Object.entries(share).map(([family, whole]) => [family, whole * part])) });
