apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: website-operator
rules:
  - { apiGroups: [example.com], resources: [websites], verbs: [get, list, watch] }
  - { apiGroups: [example.com], resources: [websites/status], verbs: [update] }
  - { apiGroups: [""], resources: [configmaps], verbs: [create, patch] }
  - { apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: website-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: website-operator }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: User, name: website-operator }
