// Pieces that the samples of several kinds share. Addresses come from the ranges set aside for documentation.
export const EARLY = '2020-01-02T03:04:05Z';
export const LATE = '2020-01-02T13:14:15Z';
export const UID = 'some-uid';

export const container = { name: 'app', image: 'registry.example/app:1' };
export const selector = { matchLabels: { app: 'web' } };
export const expression = (key, operator, ...values) => ({ key, operator, ...(values.length > 0 && { values }) });
export const richSelector = { ...selector, matchExpressions: [expression('tier', 'NotIn', 'test')] };
export const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [expression('zone', 'In', 'east')] }] };
export const template = (spec) => ({ metadata: { labels: { app: 'web' } }, spec: { containers: [container], ...spec } });
export const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export const condition = (type, more) => ({
  type,
  status: 'True',
  reason: 'Checked',
  message: 'all is well',
  lastTransitionTime: EARLY,
  ...more,
});
