// Field ownership: `metadata.managedFields` on every write, and server-side apply.
// Nothing here changes its arguments, and results share with them whatever is unchanged.
export { applyConfiguration } from './apply.ts';
export { differsOnlyInManagerTimes, problemsOfManagedFields, readEntries } from './entries.ts';
export { trackRemotely } from './remote-versions.ts';
export { managedFieldsOfParent, managedFieldsOfScale } from './scale.ts';
export type { Tracking } from './tracking.ts';
export { trackUpdate, trackUpdateInSteps } from './update.ts';
