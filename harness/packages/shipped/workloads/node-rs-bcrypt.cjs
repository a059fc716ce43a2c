const { hash, verify } = require('@node-rs/bcrypt')

module.exports = async () => verify('kite', await hash('kite', 4))
