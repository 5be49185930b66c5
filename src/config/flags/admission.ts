import { integer, list, path, refused, toggle } from '../flag.ts';

export const admission = {
  'enable-admission-plugins': list([], 'Admission plugins to run beside the default ones. Their order here does not matter.'),
  'disable-admission-plugins': list([], 'Default admission plugins to leave out.'),
  'admission-control-config-file': path('An AdmissionConfiguration with the settings of plugins, such as PodSecurity.'),
  'default-not-ready-toleration-seconds': integer(
    300,
    'How long a pod stays on a node that is not ready, unless it says otherwise.',
  ),
  'default-unreachable-toleration-seconds': integer(
    300,
    'How long a pod stays on an unreachable node, unless it says otherwise.',
  ),
  'allow-privileged': toggle(false, 'Accept privileged containers.'),
  'admission-control': refused(
    list([], 'The complete list of admission plugins.'),
    'it is deprecated; use --enable-admission-plugins and --disable-admission-plugins',
  ),
};
