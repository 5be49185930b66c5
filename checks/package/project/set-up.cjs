const { startServer } = require('pinnace');

module.exports = () => require('./saving.cjs').save(startServer);
