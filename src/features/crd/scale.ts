// The scale subresource of a custom resource.
import { isObject } from '../../base/json.ts';
import { isFraction } from '../../model/codec/json/fractions.ts';
import type { ApiObject } from '../../model/object.ts';
import type { CustomResourceSubresourceScale } from '../../model/schema/types/apiextensions-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import type { Scaling } from '../../rest/kind.ts';
import { namesIn, UNREACHABLE, valueAt } from './paths.ts';

const MAX_REPLICAS = 2 ** 31 - 1;

export function scalingOf(paths: CustomResourceSubresourceScale): Scaling<ApiObject> {
  return {
    replicasPath: namesIn(paths.specReplicasPath),
    status(object) {
      const replicas = valueAt(object, namesIn(paths.statusReplicasPath));
      const selector = paths.labelSelectorPath && valueAt(object, namesIn(paths.labelSelectorPath));
      return {
        replicas: typeof replicas === 'number' ? replicas : 0,
        ...(typeof selector === 'string' && selector && { selector }),
      };
    },
  };
}

function checkAt(object: Field<unknown>, path: string, isValid: (value: unknown) => boolean, explanation: string): void {
  const value = valueAt(object.value, namesIn(path));
  if (value !== undefined && !isValid(value)) object.absolute(path, value === UNREACHABLE ? null : value).invalid(explanation);
}

function checkReplicas(object: Field<unknown>, path: string): void {
  const isCount = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MAX_REPLICAS;
  const names = namesIn(path);
  const holder = valueAt(object.value, names.slice(0, -1));
  const asFraction = isObject(holder) && isFraction(holder, names.at(-1) ?? '');
  checkAt(object, path, (value) => !asFraction && isCount(value), `should be a non-negative integer, up to ${MAX_REPLICAS}`);
}

export function checkScale(object: Field<unknown>, paths: CustomResourceSubresourceScale, isStatusWrite: boolean): void {
  if (!isStatusWrite) checkReplicas(object, paths.specReplicasPath);
  checkReplicas(object, paths.statusReplicasPath);
  if (paths.labelSelectorPath) checkAt(object, paths.labelSelectorPath, (value) => typeof value === 'string', 'must be a string');
}
