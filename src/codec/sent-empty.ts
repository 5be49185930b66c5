// The canonical shape drops an empty list or map. A few rules of the real server still tell one that was sent from none.

const dropped = new WeakMap<object, string[]>();

export function noteSentEmpty(holder: object, name: string): void {
  if (!dropped.get(holder)?.push(name)) dropped.set(holder, [name]);
}

/** Whether the JSON or YAML that `holder` was decoded from had this member as `[]` or `{}`. */
export function wasSentEmpty<T extends object>(holder: T, name: keyof T & string): boolean {
  return dropped.get(holder)?.includes(name) ?? false;
}

/** Whether that is so of any member, at any depth. */
export function holdsSentEmpty(value: unknown): boolean {
  return typeof value === 'object' && value !== null && (dropped.has(value) || Object.values(value).some(holdsSentEmpty));
}
