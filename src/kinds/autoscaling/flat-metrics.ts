// The older, flat form of a metric, in which the annotations of a version 1 autoscaler carry it.
import { isObject, type Json, type JsonObject } from '../../base/json.ts';

/** Where a metric has its amounts: `target` in a spec, `current` in a status. */
type Side = 'target' | 'current';

/** A flat name, its path in version 2, and the value that the flat form has in its absence. */
type Row = readonly [flat: string, path: readonly [string, string?], whenAbsent?: string];

function layouts(side: Side): Record<string, Row[]> {
  const zeroInStatus = side === 'current' ? '0' : undefined;
  const metricName: Row = ['metricName', ['metric', 'name']];
  const selector: Row = ['selector', ['metric', 'selector']];
  const resource: Row[] = [
    ['name', ['name']],
    [`${side}AverageUtilization`, [side, 'averageUtilization']],
    [`${side}AverageValue`, [side, 'averageValue'], zeroInStatus],
  ];
  return {
    object: [
      ['target', ['describedObject']],
      metricName,
      [`${side}Value`, [side, 'value'], '0'],
      selector,
      ['averageValue', [side, 'averageValue']],
    ],
    pods: [metricName, [`${side}AverageValue`, [side, 'averageValue'], '0'], selector],
    resource,
    containerResource: [...resource, ['container', ['container']]],
    external: [
      metricName,
      ['metricSelector', ['metric', 'selector']],
      [`${side}Value`, [side, 'value'], zeroInStatus],
      [`${side}AverageValue`, [side, 'averageValue']],
    ],
  };
}

const memberOf = (holder: Json | undefined, name: string): Json | undefined => (isObject(holder) ? holder[name] : undefined);

export function flattenMetric(metric: JsonObject, side: Side): JsonObject {
  const flat: JsonObject = { type: metric.type };
  for (const [source, rows] of Object.entries(layouts(side))) {
    if (!metric[source]) continue;
    const read = ([, [outer, inner], whenAbsent]: Row): Json | undefined => {
      const value = memberOf(metric[source], outer);
      return (inner ? memberOf(value, inner) : value) ?? whenAbsent;
    };
    flat[source] = Object.fromEntries(rows.map((row) => [row[0], read(row)]));
  }
  return flat;
}

/** The flat form does not say what type a target is, so that follows from the amounts that it has. */
function targetType(source: string, { value, averageValue, averageUtilization }: JsonObject): string {
  if (averageUtilization !== undefined) return 'Utilization';
  const isValue = source === 'object' ? averageValue === undefined : value !== undefined;
  return isValue ? 'Value' : 'AverageValue';
}

export function nestMetric(flat: Json, side: Side): Json {
  if (!isObject(flat)) return flat;
  const metric: JsonObject = { type: flat.type };
  for (const [source, rows] of Object.entries(layouts(side))) {
    if (!flat[source]) continue;
    const groups: Record<string, JsonObject> = {};
    const nested: JsonObject = {};
    for (const [name, [outer, inner], whenAbsent] of rows) {
      const value = memberOf(flat[source], name) ?? whenAbsent;
      if (inner) groups[outer] = { ...groups[outer], [inner]: value };
      else nested[outer] = value;
    }
    if (groups.target) groups.target.type = targetType(source, groups.target);
    metric[source] = { ...nested, ...groups };
  }
  return metric;
}
