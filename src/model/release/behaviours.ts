// Rules that changed between releases, where no field or resource tells. The code asks for one by name.
import { emulatedMinor } from '../../config/features.ts';
import type { Flags } from '../../config/flags.ts';

/** The first release that has each. */
const SINCE = {
  /** A new CronJob cannot name a time zone in its schedule. */
  noZoneInSchedule: 29,
  /** An HTTP/2 connection is closed after a request with no identity. */
  strangersDismissed: 29,
  /** A service account token has an id, and that of a pod names its node. */
  tokenIdentity: 30,
  /** AppArmor annotations are copied into fields. */
  appArmorFields: 30,
  /** Exec and attach over WebSocket v5 are translated to SPDY for the kubelet. */
  translatedCommands: 30,
  /** Port forwarding takes SPDY inside a WebSocket. */
  tunnelledPorts: 31,
  /** A service account token can be bound to a Node. */
  nodeBoundTokens: 31,
  /** A kubelet can request a kubelet's certificate only in its own name. */
  ownKubeletCertificates: 31,
  /** A Job's status is held to the steps of its life. Earlier Job controllers skip some of them. */
  jobLifecycle: 32,
  /** A claim's request can be lowered again, as long as the volume has not grown to it. */
  claimShrinking: 32,
  /** An environment variable can have nearly any name. */
  looseVariableNames: 32,
  /** A pod's status cannot change its class of service. */
  fixedQosClass: 32,
  /** A client certificate gives its user a credential id. */
  certificateIds: 32,
  /** A watch takes `sendInitialEvents`. The real 1.33 alone turned this off again. */
  initialEvents: 32,
  /** A pod's search domains can have underscores, or be a dot. */
  looseSearchDomains: 33,
  /** A client certificate can give its user a UID. */
  certificateUids: 33,
  /** A StatefulSet's `serviceName` is checked. */
  checkedServiceName: 33,
  /** Cluster IPs are recorded as IPAddress objects. */
  addressObjects: 33,
  /** A kubelet gets tokens only for the audiences that its pods use. */
  limitedKubeletAudiences: 33,
  /** An extension server is told the caller's UID. */
  forwardedUid: 33,
  /** The answer to a TokenRequest has the UID of its ServiceAccount. */
  tokenRequestUid: 34,
};

export const releaseHas = (flags: Flags, behaviour: keyof typeof SINCE): boolean => emulatedMinor(flags) >= SINCE[behaviour];
