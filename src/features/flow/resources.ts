export const SCHEMAS = 'flowschemas.flowcontrol.apiserver.k8s.io';
export const LEVELS = 'prioritylevelconfigurations.flowcontrol.apiserver.k8s.io';
