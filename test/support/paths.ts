export const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
export const RBAC = '/apis/rbac.authorization.k8s.io/v1';
export const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
