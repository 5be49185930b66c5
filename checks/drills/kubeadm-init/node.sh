#!/usr/bin/env bash
# The steps on the node. main.ts runs this in node-sandbox, where containerd is up.
set -euo pipefail
[ "$PPID" = 1 ] || { echo "run this through main.ts" >&2; exit 1; }
trap '[ $? = 0 ] || { tail -n 15 "$WORK"/{kubeadm,kubelet}.log /var/log/pods/*/*/*.log | cut -c 1-300; echo "kubeadm init: failed"; }' EXIT

# kubeadm writes to /etc, so the node gets one of its own.
mkdir -p "$WORK/etc"
cp -L /etc/{passwd,group,os-release} "$WORK/etc"
echo "127.0.0.1 localhost node-1" >"$WORK/etc/hosts"
touch "$WORK/etc/resolv.conf"
mount --bind "$WORK/etc" /etc
hostname node-1
export KUBECONFIG=/etc/kubernetes/admin.conf HOME=$WORK
manifest=/etc/kubernetes/manifests/kube-apiserver.yaml

for image in "$WORK"/images/*.tar; do ctr --namespace k8s.io images import --snapshotter native "$image" >/dev/null; done

# On a real node systemd starts the kubelet, once kubeadm has written its files.
(
  until [ -f /var/lib/kubelet/config.yaml ] && [ -f /etc/kubernetes/kubelet.conf ]; do sleep 0.5; done
  exec kubelet --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf --node-ip "$ADDRESS"
) >"$WORK/kubelet.log" 2>&1 &

eventually() {
  for _ in $(seq 120); do "$@" >/dev/null 2>&1 && return; sleep 1; done
  "$@"
}
version() { kubectl get --raw /version | grep gitVersion; }
is_pinnace() { version | grep "${VERSION%.*}.*+pinnace"; }
is_real() { version | grep -v pinnace; }
use_image() {
  sed "s|image: .*|image: $1/kube-apiserver:$VERSION|" $manifest >/etc/kubernetes/next.yaml
  mv /etc/kubernetes/next.yaml $manifest
}
works() {
  eventually kubectl get --raw /readyz
  eventually sh -c 'kubectl logs hello | grep hello'
  [ "$(echo words | kubectl exec -i hello -- cat)" = words ]
}

kubeadm init --config "$WORK/kubeadm.yaml" --ignore-preflight-errors=all >"$WORK/kubeadm.log" 2>&1
is_pinnace
kubectl wait node/node-1 --for condition=Ready --timeout 90s
eventually kubectl run hello --image example.test/busybox:1 --overrides '{"spec":{"hostNetwork":true}}' -- sh -c 'echo hello; sleep 3600'
works
echo "ok   kubeadm init, with a pod that runs"

use_image localhost/real
eventually is_real
works
echo "ok   the real kube-apiserver takes over"

node dist/pinnace.js preflight $manifest
use_image localhost/pinnace
eventually is_pinnace
works
echo "ok   Pinnace takes over again"
echo "kubeadm init: 3 passed, 0 failed"
