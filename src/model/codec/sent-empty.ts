// The canonical shape drops an empty list or map. A few rules of the real server still tell one that was sent from none.

const dropped = new WeakMap<object, string[]>();

export function noteSentEmpty(holder: object, name: string): void {
  if (!dropped.get(holder)?.push(name)) dropped.set(holder, [name]);
}

/** Whether the JSON or YAML that `holder` was decoded from had this member as `[]` or `{}`. */
export function wasSentEmpty<T extends object>(holder: T, name: keyof T & string): boolean {
  return dropped.get(holder)?.includes(name) ?? false;
}

/** Whether that is so of any member that has got no default since, at any depth. */
export function holdsSentEmpty(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const isStillEmpty = (name: string): boolean => (value as Record<string, unknown>)[name] === undefined;
  return (dropped.get(value)?.some(isStillEmpty) ?? false) || Object.values(value).some(holdsSentEmpty);
}
