# Pinnace as the static pod of a kubeadm control-plane node. See docs/cluster.md.
# Replace 192.0.2.20 with the node's address, and the flags with those of the manifest that this one replaces.
apiVersion: v1
kind: Pod
metadata:
  # kubeadm finds the API server by this name, these labels and this annotation.
  name: kube-apiserver
  namespace: kube-system
  labels:
    component: kube-apiserver
    tier: control-plane
  annotations:
    kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint: 192.0.2.20:6443
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  containers:
    - name: kube-apiserver
      image: localhost/pinnace/kube-apiserver:v1.34.3
      imagePullPolicy: IfNotPresent
      command:
        - pinnace
        - --advertise-address=192.0.2.20
        - --secure-port=6443
        - --allow-privileged=true
        - --authorization-mode=Node,RBAC
        - --enable-admission-plugins=NodeRestriction
        - --enable-bootstrap-token-auth=true
        - --service-cluster-ip-range=10.96.0.0/12
        - --tls-cert-file=/etc/kubernetes/pki/apiserver.crt
        - --tls-private-key-file=/etc/kubernetes/pki/apiserver.key
        - --client-ca-file=/etc/kubernetes/pki/ca.crt
        - --etcd-servers=https://127.0.0.1:2379
        - --etcd-cafile=/etc/kubernetes/pki/etcd/ca.crt
        - --etcd-certfile=/etc/kubernetes/pki/apiserver-etcd-client.crt
        - --etcd-keyfile=/etc/kubernetes/pki/apiserver-etcd-client.key
        - --kubelet-client-certificate=/etc/kubernetes/pki/apiserver-kubelet-client.crt
        - --kubelet-client-key=/etc/kubernetes/pki/apiserver-kubelet-client.key
        - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
        - --proxy-client-cert-file=/etc/kubernetes/pki/front-proxy-client.crt
        - --proxy-client-key-file=/etc/kubernetes/pki/front-proxy-client.key
        - --requestheader-client-ca-file=/etc/kubernetes/pki/front-proxy-ca.crt
        - --requestheader-allowed-names=front-proxy-client
        - --requestheader-username-headers=X-Remote-User
        - --requestheader-group-headers=X-Remote-Group
        - --requestheader-extra-headers-prefix=X-Remote-Extra-
        - --service-account-issuer=https://kubernetes.default.svc.cluster.local
        - --service-account-key-file=/etc/kubernetes/pki/sa.pub
        - --service-account-signing-key-file=/etc/kubernetes/pki/sa.key
      securityContext:
        # Only root may read kubeadm's keys.
        runAsUser: 0
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
        seccompProfile: { type: RuntimeDefault }
      resources:
        requests: { cpu: 250m }
      startupProbe:
        httpGet: { scheme: HTTPS, host: 192.0.2.20, port: 6443, path: /livez }
        periodSeconds: 1
        timeoutSeconds: 15
        failureThreshold: 240
      livenessProbe:
        # A restart would not bring etcd back.
        httpGet: { scheme: HTTPS, host: 192.0.2.20, port: 6443, path: "/livez?exclude=etcd" }
        timeoutSeconds: 15
        failureThreshold: 8
      readinessProbe:
        httpGet: { scheme: HTTPS, host: 192.0.2.20, port: 6443, path: /readyz }
        periodSeconds: 1
        timeoutSeconds: 15
      volumeMounts:
        - { name: pki, mountPath: /etc/kubernetes/pki, readOnly: true }
  volumes:
    - name: pki
      hostPath: { path: /etc/kubernetes/pki, type: Directory }
