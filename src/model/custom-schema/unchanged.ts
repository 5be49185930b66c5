// Whether an update leaves a value alone, so that a schema or rule that has since become stricter spares it.

import { getMember, isEqual, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { canonicalJson } from '../apply/steps.ts';
import { isFraction } from '../codec/json/fractions.ts';
import type { JSONSchemaProps } from '../schema/types/apiextensions-v1.ts';
import { itemsOf, valuesOf } from './node.ts';

function hasSameMembers(schema: JSONSchemaProps, object: JsonObject, old: JsonObject): boolean {
  const names = Object.keys(object).filter((name) => object[name] !== undefined);
  if (names.length !== Object.values(old).filter((member) => member !== undefined).length) return false;
  return names.every((name) => {
    const declared = getMember(schema.properties, name) ?? valuesOf(schema);
    return declared !== undefined && !isFraction(object, name) && isUnchanged(declared, object[name], getMember(old, name));
  });
}

function hasSameItems(schema: JSONSchemaProps, items: Json[], old: Json[]): boolean {
  const keys = schema['x-kubernetes-list-map-keys'] ?? [];
  const keyOf = (item: Json): string => canonicalJson(isObject(item) ? keys.map((key) => getMember(item, key) ?? null) : item);
  const oldItems = new Map(old.map((item) => [keyOf(item), item]));
  return (
    items.length === old.length && items.every((item) => isUnchanged(itemsOf(schema) ?? {}, item, oldItems.get(keyOf(item))))
  );
}

/** The order of a keyed list does not count. As in kube-apiserver, an object with undeclared members always counts as changed. */
export function isUnchanged(schema: JSONSchemaProps, value: Json | undefined, old: Json | undefined): boolean {
  if (isObject(value)) return isObject(old) && hasSameMembers(schema, value, old);
  const isKeyed = schema['x-kubernetes-list-type'] === 'map' && Array.isArray(value) && Array.isArray(old);
  return isKeyed ? hasSameItems(schema, value, old) : isEqual(value, old);
}
