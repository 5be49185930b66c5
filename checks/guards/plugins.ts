// NodeRestriction, Pod Security, and the plugins and readers that guard certificates.
import type { Guarded } from './guard.ts';

const NODES = ['access/nodes'];
const POD_SECURITY = ['features/admission/pod-security'];
const CERTIFICATES = ['access/certificates'];
const POD_CERTIFICATES = ['access/pod-certificates'];

export const PLUGINS: readonly Guarded[] = [
  {
    file: 'features/admission/plugins/node-restriction/index.ts',
    tests: [...NODES, ...CERTIFICATES],
    guards: [
      ['a kubelet names its node', "if (node === '')", 'if (false)'],
      ['a node is its own', 'namesake(request, node, core) ?? nodeObjection', 'nodeObjection'],
      ['a lease is its own', "'kube-node-lease' ? namesake(request, node, core)", "'kube-node-lease' ? undefined"],
      ['a lease is in its namespace', "request.namespace === 'kube-node-lease'", 'true'],
      ['a CSINode is its own', "'csinodes.storage.k8s.io': namesake,", ''],
      ['a slice is its own', '.spec.nodeName === node', ''],
      ["only a claim's status is written", "subresource === 'status' &&", ''],
      ["only a claim's size is reported", '&& isEqual(withoutResizeStatus(object), withoutResizeStatus(old))', ''],
      [
        "a kubelet's certificate is its own",
        'const { commonName } = subjectOf(request, signingRequest);',
        "const commonName = 'system:node:' + node;",
      ],
      ['so is its serving certificate', "'kubernetes.io/kubelet-serving',", ''],
    ],
  },
  {
    file: 'features/admission/plugins/node-restriction/nodes.ts',
    tests: NODES,
    guards: [
      ['no configSource', 'node.spec.configSource && !isEqual', 'false && !isEqual'],
      ['no taints', '!isEqual(node.spec.taints, old.spec.taints)', 'false'],
      ['no owners', '!isEqual(node.metadata.ownerReferences, old.metadata.ownerReferences)', 'false'],
      ['no labels under kubernetes.io', "isUnder('kubernetes.io') ||", ''],
      ['no labels under k8s.io', "|| isUnder('k8s.io')", ''],
      ['a domain ends at a dot', "isUnder('node.kubernetes.io')", "domain.endsWith('node.kubernetes.io')"],
      ['a removed label counts', '{ ...labels, ...oldLabels }', '{ ...labels }'],
    ],
  },
  {
    file: 'features/admission/plugins/node-restriction/pods.ts',
    tests: NODES,
    guards: [
      ['only mirror pods', '!isMirrorPod(pod)', 'false'],
      ['a mirror pod is on this node', 'pod.spec.nodeName !== node', 'false'],
      ['a mirror pod has no other owner', '&& others.length === 0', ''],
      ['its node controls it', '|| !owner.controller', ''],
      ['it does not block its node', '|| owner.blockOwnerDeletion', ''],
      ['its node is the same one', "owner.uid !== lookUp(core, 'node', '', node).metadata.uid", 'false'],
      ['it names no ConfigMap', '...configMapsOf(pod),', ''],
      ['it names no device', ', ...resourceClaims]', ']'],
      ['it names no claim', '?? persistentVolumeClaim', ''],
      ['it has no CSI volume', 'csi ?? ephemeral', 'ephemeral'],
      ['a status is of its own pod', 'ownership(old as Pod) ?? statusObjection', 'statusObjection'],
      ['a status changes no label', '!isEqual(pod.metadata.labels ?? {}, old.metadata.labels ?? {})', 'false'],
      ['a status changes no claim', 'isEqual(claimsOf(pod), claimsOf(old))', 'true'],
      ['it evicts its own pods', "ownership(lookUp<Pod>(core, 'pod', namespace, name))", 'undefined'],
      ['it deletes its own pods', "'DELETE') return ownership(old as Pod)", "'DELETE') return undefined"],
      ['it does nothing else to pods', "return 'may only create, delete and evict pods, and update their status';", ''],
    ],
  },
  {
    file: 'features/admission/plugins/node-restriction/tokens.ts',
    tests: NODES,
    guards: [
      ['a token is bound to a pod', "|| bound.kind !== 'Pod'", ''],
      ['the pod is the same one', 'pod.metadata.uid !== bound.uid', 'false'],
      ['the pod is on this node', 'pod.spec.nodeName !== node', 'false'],
      ['there is one audience', 'more.length > 0', 'false'],
      ['the pod uses the audience', "&& (serviceAccountToken.audience ?? '') === audience", ''],
      ['another audience needs a right', 'await may(core, caller.user, right)', 'true'],
    ],
  },
  {
    file: 'features/admission/plugins/pod-security/index.ts',
    tests: POD_SECURITY,
    guards: [
      ['a violation is refused', 'if (refused) throw', 'if (false) throw'],
      ['a new image is judged', '!isEqual(imagesOf(object), imagesOf(old))', 'imagesOf(object).length !== imagesOf(old).length'],
      ['an ephemeral container is judged', "subresource !== 'status'", '!subresource'],
    ],
  },
  {
    file: 'features/admission/plugins/pod-security/policy.ts',
    tests: POD_SECURITY,
    guards: [
      ['an unreadable level enforces the most', "mode === 'enforce' ? 'restricted' : 'privileged'", "'privileged'"],
      ['the configured default applies', "(defaults?.[mode] || 'privileged')", "'privileged'"],
      ['only the named are exempt', 'exemptions?.[sort]?.includes(name) === true', 'exemptions?.[sort] !== undefined'],
    ],
  },
  {
    file: 'features/admission/plugins/pod-security/namespaces.ts',
    tests: POD_SECURITY,
    guards: [['an unreadable label is refused', 'policy.problems.length > 0', 'false']],
  },
  {
    file: 'features/admission/plugins/pod-security/controls.ts',
    tests: POD_SECURITY,
    guards: [
      ['every container is judged', 'containers: allContainers(spec)', 'containers: spec.containers ?? []'],
      ["the pod's own context is judged", "? ['the pod'] : []", '? [] : []'],
      ['restricted includes baseline', '[...baseline, ...restricted]', "(level === 'restricted' ? restricted : baseline)"],
      [
        'a control stays until its successor exists',
        '!restricted.some(({ name }) => name === control.replacedBy)',
        "!(level === 'restricted' && control.replacedBy)",
      ],
      ['Windows is exempt only from 1.25', '&& version >= 25', ''],
      ['AppArmor', 'isUnconfined(appArmorProfile)', 'false'],
      ['AppArmor by annotation', "key.startsWith('container.apparmor.security.beta.kubernetes.io/')", 'false'],
      ['capabilities', '!DEFAULT_CAPABILITIES.includes(name)', 'false'],
      ['hostNetwork', "['hostNetwork', 'hostPID',", "['hostPID',"],
      ['hostPID', "'hostPID', 'hostIPC']", "'hostIPC']"],
      ['hostIPC', "'hostPID', 'hostIPC']", "'hostPID']"],
      ['hostPath', '({ hostPath }) => hostPath', '() => false'],
      ['hostPort', '({ hostPort }) => hostPort', '() => false'],
      ["a probe's host", '|| handler?.tcpSocket?.host', ''],
      ["a hook's host", 'handler?.httpGet?.host ||', ''],
      ['privileged', '({ privileged }) => privileged', '() => false'],
      ['procMount', "procMount !== 'Default'", 'false'],
      ['an SELinux user', 'options.user ||', ''],
      ['an SELinux role', 'options.role ||', ''],
      ['an SELinux type', '|| !isAllowedIn(version, SELINUX_TYPES, options.type)', ''],
      ['seccomp', 'isUnconfined(seccompProfile)', 'false'],
      ['seccomp by annotation', "key === 'seccomp.security.alpha.kubernetes.io/pod'", 'false'],
      ['sysctls', '!isAllowedIn(version, SAFE_SYSCTLS, name)', 'false'],
      ['hostProcess', 'windowsOptions?.hostProcess', 'false'],
      ['privilege escalation', 'allowPrivilegeEscalation !== false', 'allowPrivilegeEscalation'],
      ['all capabilities are dropped', "!drop?.includes('ALL') ||", ''],
      ['none is added back', "name !== 'NET_BIND_SERVICE'", 'false'],
      ['volume types', '!RESTRICTED_VOLUMES.some((type) => volume[type])', 'false'],
      ['runAsNonRoot is not false', 'value === false', 'false'],
      [
        'a required setting is set',
        'subject.spec.securityContext?.[member]) === undefined',
        'subject.spec.securityContext?.[member]) === null',
      ],
      ['runAsUser', 'runAsUser === 0', 'false'],
      ['restricted seccomp', "unlessSet('seccompProfile', isUnconfined)", "unlessSet('seccompProfile', () => false)"],
    ],
  },
  {
    file: 'features/admission/plugins/certificates.ts',
    tests: CERTIFICATES,
    guards: [
      ['approving needs the right', "demandOverSigner(core, request, 'approve')", 'undefined'],
      ['signing needs the right', "demandOverSigner(core, request, 'sign')", 'undefined'],
      ['no certificate for system:masters', ".organizations.includes('system:masters')", '.organizations.includes()'],
    ],
  },
  {
    file: 'access/kinds/certificates/signing-request.ts',
    tests: CERTIFICATES,
    guards: [
      ['the requester is who asked', '{ ...request.spec, username,', '{ username, ...request.spec,'],
      ['a request cannot be changed', 'old?.spec ??', ''],
    ],
  },
  {
    file: 'access/kinds/certificates/progress.ts',
    tests: CERTIFICATES,
    guards: [
      ['a signer cannot approve', 'conditionsOfType(request.value, type).length > conditionsOfType(old, type).length', 'false'],
    ],
  },
  {
    file: 'access/kinds/certificates/pem.ts',
    tests: CERTIFICATES,
    guards: [
      [
        'a damaged first block is not passed over',
        "const [block] = blocksIn(base64 ?? '');",
        "const block = blocksIn(base64 ?? '').find(Boolean);",
      ],
      ['a block begins a line', 'isAtLineStart(index) ?', 'true ?'],
      ['a block is base64', '|| !BASE64.test(encoded)', ''],
    ],
  },
  {
    file: 'config/pki/subject.ts',
    tests: CERTIFICATES,
    guards: [
      ["a BMPString's terminator is dropped", "text.replace(/\\0$/, '')", 'text'],
      ['a name of another type is refused', 'if (!decode && !values) continue;', 'if (!decode) continue;'],
      ['UTF-8 is valid', 'isUtf8(bytes) ?', 'true ?'],
      ['an attribute has one value', '|| more.length > 0', ''],
      ['the last common name counts', 'commonNames.at(-1)', 'commonNames.at(0)'],
    ],
  },
  {
    file: 'config/pki/der-reader.ts',
    tests: CERTIFICATES,
    guards: [
      ['a length is shortest', 'lengthBytes > 0 && (length < 0x80 || bytes[start + 2] === 0)', 'false'],
      ['nothing follows', 'element.bytes.length < bytes.length', 'false'],
      ['an identifier is not padded', '(arc === 0 && byte === 0x80) ||', ''],
    ],
  },
  {
    file: 'config/pki/signing-request.ts',
    tests: CERTIFICATES,
    guards: [
      ['it is signed with its key', '&& verify(hash, signed, key, bits.subarray(1))', ''],
      ['its key is sound', 'if (isSound ||', 'if (true ||'],
      ['no extension stands twice', 'if (seen.has(id))', 'if (false)'],
      ['its alternative names are well-formed', '.every(isAlternativeName)', ''],
    ],
  },
  {
    file: 'features/admission/plugins/node-restriction/pod-certificates.ts',
    tests: POD_CERTIFICATES,
    guards: [
      ['a request names this node', 'spec.nodeName !== node ||', ''],
      ['and its UID', '.metadata.uid !== spec.nodeUID', '=== undefined'],
      ['the pod is the same', 'pod.metadata.uid !== spec.podUID', 'false'],
      ['the pod is on this node', 'pod.spec.nodeName !== node', 'false'],
      ["the account is the pod's", 'pod.spec.serviceAccountName !== name ||', ''],
      ['the account is the same', '|| account?.metadata.uid !== spec.serviceAccountUID', ''],
      ['the pod uses the signer', 'podCertificate?.signerName === spec.signerName', 'true'],
    ],
  },
  {
    file: 'features/admission/plugins/certificates.ts',
    tests: POD_CERTIFICATES,
    guards: [['a bundle is attested', "!(await mayForSigner(core, caller.user, 'attest', signerName))", 'false']],
  },
  {
    file: 'access/kinds/certificates/signers.ts',
    tests: CERTIFICATES,
    guards: [['the right is over this signer', "resource: 'signers', name }", "resource: 'signers', name: 'other.example/*' }"]],
  },
  {
    file: 'access/kinds/certificates/pod-request.ts',
    tests: POD_CERTIFICATES,
    guards: [['only a signer answers', "await mayForSigner(core, caller.user, 'sign', old.spec.signerName)", 'true']],
  },
  {
    file: 'access/kinds/certificates/pod-request-rules.ts',
    tests: POD_CERTIFICATES,
    guards: [
      ['a stub is signed with its key', 'void readSigningRequest(bytesOf(stub))', ''],
      ['a certificate is for that key', '|| !leaf.publicKey.equals(keyOf(spec))', ''],
      ['an answer is final', 'if (old.status.conditions)', 'if (false)'],
    ],
  },
];
