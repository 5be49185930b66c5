// Takes the tour of the server that KUBECONFIG names.
const { readFileSync } = require('node:fs');

const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const [{ cluster }, { user }] = [clusters[0], users[0]];
const tls = {
  ca: atob(cluster['certificate-authority-data']),
  cert: atob(user['client-certificate-data']),
  key: atob(user['client-key-data']),
};
require('../tour.cjs').visit({ url: cluster.server, tls });
