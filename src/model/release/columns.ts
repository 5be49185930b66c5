import type { Span } from './span.ts';

/** By kind: the columns that `kubectl get` showed before the table last changed. */
export const EARLIER_COLUMNS: Readonly<Record<string, Span & { readonly names: readonly string[] }>> = {
  CronJob: {
    until: 29,
    names: ['Name', 'Schedule', 'Suspend', 'Active', 'Last Schedule', 'Age', 'Containers', 'Images', 'Selector'],
  },
  Job: { until: 29, names: ['Name', 'Completions', 'Duration', 'Age', 'Containers', 'Images', 'Selector'] },
  PriorityClass: { until: 31, names: ['Name', 'Value', 'Global-Default', 'Age'] },
  ResourceQuota: { until: 32, names: ['Name', 'Age', 'Request', 'Limit'] },
};
