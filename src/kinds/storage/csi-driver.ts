import { isEqual } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { CSIDriver, CSIDriverSpec, TokenRequest } from '../../model/schema/types/storage-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { atLeast, fields, immutable, oneOf, tokenLifetime } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { type Column, defineKind } from '../../rest/kind.ts';
import { countChange } from '../generation.ts';

const lifecycleMode = oneOf('Persistent', 'Ephemeral');

const tokenRequests: Rule<readonly TokenRequest[]> = (requests) => {
  const audiences = new Set<string>();
  for (const request of requests.items()) {
    if (audiences.has(request.value.audience)) request.at('audience').duplicate();
    else request.at('expirationSeconds').check(tokenLifetime);
    audiences.add(request.value.audience);
  }
};

const spec = fields<CSIDriverSpec>(
  {
    fsGroupPolicy: oneOf('File', 'None', 'ReadWriteOnceWithFSType'),
    volumeLifecycleModes(modes) {
      for (const mode of modes.value) lifecycleMode(modes.with(mode));
    },
    tokenRequests,
    nodeAllocatableUpdatePeriodSeconds: atLeast(10),
  },
  (field) => {
    const inSecrets = field.at('serviceAccountTokenInSecrets');
    if (inSecrets.value !== undefined && !field.value.tokenRequests) inSecrets.invalid('may only be set with tokenRequests');
  },
);

type Switch = 'attachRequired' | 'podInfoOnMount' | 'storageCapacity' | 'requiresRepublish';

const switchColumn = (name: string, member: Switch, description: string): Column<CSIDriver> =>
  column(name, description, (driver) => driver.spec[member] ?? false, { type: 'boolean' });

function defaults(driver: CSIDriver): void {
  driver.spec.attachRequired ??= true;
  driver.spec.podInfoOnMount ??= false;
  driver.spec.storageCapacity ??= false;
  driver.spec.requiresRepublish ??= false;
  driver.spec.seLinuxMount ??= false;
  driver.spec.fsGroupPolicy ??= 'ReadWriteOnceWithFSType';
  driver.spec.volumeLifecycleModes ??= ['Persistent'];
}

export const csiDriver = defineKind<CSIDriver>({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'CSIDriver',
  resource: 'csidrivers',
  isNamespaced: false,
  gated: {
    'CSIDriverSpec.preventPodSchedulingIfMissing': 'VolumeLimitScaling',
    'CSIDriverSpec.serviceAccountTokenInSecrets': 'CSIServiceAccountTokenSecrets',
    'CSIDriverSpec.seLinuxMount': { gate: 'SELinuxMountReadWriteOncePod', isDefaulted: true },
    'CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds': 'MutableCSINodeAllocatableCount',
  },
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,
  needsResourceVersion: true,

  without: { VolumeLimitScaling: { defaults } },
  defaults(driver) {
    defaults(driver);
    driver.spec.preventPodSchedulingIfMissing ??= false;
  },

  prepare(driver, { old }) {
    // Its generation counts changes, but does not start at 1.
    if (old && !isEqual(driver.spec, old.spec)) countChange(driver, old);
  },

  validate: fields<CSIDriver>({ spec }),
  validateUpdate(driver, old) {
    const { attachRequired } = driver.value.spec;
    if (attachRequired !== old.spec.attachRequired) driver.absolute('spec.attachedRequired', attachRequired).invalid(IMMUTABLE);
    immutable(driver.at('spec'), old.spec, 'volumeLifecycleModes');
  },
  deletion: { answersWithObject: true },

  columns: [
    nameColumn,
    switchColumn('AttachRequired', 'attachRequired', 'Whether its volumes are attached before they are mounted.'),
    switchColumn('PodInfoOnMount', 'podInfoOnMount', 'Whether it is told about the pod on a mount.'),
    switchColumn('StorageCapacity', 'storageCapacity', 'Whether the scheduler heeds its capacity.'),
    column(
      'TokenRequests',
      'The audiences of the tokens that it needs.',
      (driver) => driver.spec.tokenRequests?.map(({ audience }) => audience).join(',') ?? '<unset>',
    ),
    switchColumn('RequiresRepublish', 'requiresRepublish', 'Whether mounted volumes are published again and again.'),
    column('Modes', 'The sorts of volume that it provides.', (driver) => driver.spec.volumeLifecycleModes?.join(',') ?? '<none>'),
    ageColumn,
  ],
});
