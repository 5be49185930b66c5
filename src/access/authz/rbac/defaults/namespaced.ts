// The roles in kube-system and kube-public.
import { account, allow, type DefaultRole, needs, user } from './notation.ts';

export const namespacedRoles = (): DefaultRole[] => [
  {
    name: 'system:controller:bootstrap-signer',
    namespace: 'kube-public',
    boundTo: [account('bootstrap-signer')],
    rules: [
      allow('get list watch', 'core', 'configmaps'),
      allow('update', 'core', 'configmaps', 'cluster-info'),
      allow('create patch update', 'core events.k8s.io', 'events'),
    ],
  },
  {
    name: 'extension-apiserver-authentication-reader',
    namespace: 'kube-system',
    bindingName: 'system::extension-apiserver-authentication-reader',
    boundTo: [user('system:kube-controller-manager'), user('system:kube-scheduler')],
    rules: [allow('get list watch', 'core', 'configmaps', 'extension-apiserver-authentication')],
  },
  {
    name: 'system::leader-locking-kube-controller-manager',
    namespace: 'kube-system',
    boundTo: [
      user('system:kube-controller-manager'),
      account('kube-controller-manager'),
      needs('leaderElectionRoles', account('leader-election-controller')),
    ],
    rules: [
      allow('watch', 'core', 'configmaps'),
      allow('get update', 'core', 'configmaps', 'kube-controller-manager'),
      needs('leaderElectionRoles', allow('create get list update watch', 'coordination.k8s.io', 'leases')),
      needs('leaderElectionRoles', allow('create get list update watch', 'coordination.k8s.io', 'leasecandidates')),
    ],
  },
  {
    name: 'system::leader-locking-kube-scheduler',
    namespace: 'kube-system',
    boundTo: [user('system:kube-scheduler'), account('kube-scheduler')],
    rules: [
      allow('watch', 'core', 'configmaps'),
      allow('get update', 'core', 'configmaps', 'kube-scheduler'),
      needs('leaderElectionRoles', allow('create get list update watch', 'coordination.k8s.io', 'leases')),
      needs('leaderElectionRoles', allow('create get list update watch', 'coordination.k8s.io', 'leasecandidates')),
    ],
  },
  {
    name: 'system:controller:bootstrap-signer',
    namespace: 'kube-system',
    boundTo: [account('bootstrap-signer')],
    rules: [allow('get list watch', 'core', 'secrets')],
  },
  {
    name: 'system:controller:cloud-provider',
    namespace: 'kube-system',
    boundTo: [account('cloud-provider')],
    rules: [allow('create get list watch', 'core', 'configmaps')],
  },
  {
    name: 'system:controller:token-cleaner',
    namespace: 'kube-system',
    boundTo: [account('token-cleaner')],
    rules: [allow('delete get list watch', 'core', 'secrets'), allow('create patch update', 'core events.k8s.io', 'events')],
  },
];
