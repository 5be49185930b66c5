import type {
  VolumeAttachment,
  VolumeAttachmentSource,
  VolumeAttachmentSpec,
  VolumeAttachmentStatus,
  VolumeError,
} from '../../model/schema/types/storage-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain, driverName } from '../../model/validation/names.ts';
import { fields, immutable, maxBytes, nonNegative, required } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { defaultDiskSource } from '../volumes/defaults.ts';
import { inlineVolumeSpec } from '../volumes/persistent-spec.ts';
import { fitsSizeLimit } from './parameters.ts';

const ONE_SOURCE = 'needs exactly one of inlineVolumeSpec and persistentVolumeName';

const source: Rule<VolumeAttachmentSource> = (field) => {
  const name = field.at('persistentVolumeName');
  const inline = field.at('inlineVolumeSpec');
  if (name.value === undefined && !inline.value) field.required(ONE_SOURCE);
  else if (name.value !== undefined && inline.value) field.forbidden(ONE_SOURCE);
  else if (name.value === '') name.required();
  else inline.check(inlineVolumeSpec);
};

const spec = fields<VolumeAttachmentSpec>({ attacher: required(), source, nodeName: dnsSubdomain });
const newSpec = fields<VolumeAttachmentSpec>({
  attacher: driverName,
  source: fields<VolumeAttachmentSource>({ persistentVolumeName: dnsSubdomain }),
});

const volumeError = fields<VolumeError>({ message: maxBytes(1024), errorCode: nonNegative });
const statusRules = fields<VolumeAttachmentStatus>({
  attachmentMetadata: fitsSizeLimit,
  attachError: volumeError,
  detachError: volumeError,
});

export const volumeAttachment = defineKind<VolumeAttachment>({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'VolumeAttachment',
  resource: 'volumeattachments',
  isNamespaced: false,
  gated: { 'VolumeError.errorCode': 'MutableCSINodeAllocatableCount' },
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  needsResourceVersion: true,

  defaults({ spec }) {
    if (spec.source.inlineVolumeSpec) defaultDiskSource(spec.source.inlineVolumeSpec);
  },

  validate(object, { old }) {
    object.at('spec').check(spec);
    if (!old) object.at('spec').check(newSpec);
  },
  validateUpdate: (object, old) => immutable(object, old, 'spec'),

  status: {
    checksNames: true,
    ignored: [['metadata'], ['spec']],
    prepare: keepMetadata,
    validate: (object) => statusRules(object.at('status')),
  },
  deletion: { answersWithObject: true },

  columns: [
    nameColumn,
    column('Attacher', 'The driver that attaches it.', ({ spec }) => spec.attacher, { format: 'name' }),
    column('PV', 'The PersistentVolume to attach.', ({ spec }) => spec.source.persistentVolumeName ?? ''),
    column('Node', 'The node to attach it to.', ({ spec }) => spec.nodeName),
    column('Attached', 'Whether it is attached.', ({ status }) => status.attached, { type: 'boolean' }),
    ageColumn,
  ],
});
