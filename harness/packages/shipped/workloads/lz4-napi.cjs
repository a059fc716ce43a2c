const { compress, uncompress } = require('lz4-napi')

module.exports = async () => String(await uncompress(await compress(Buffer.alloc(100, 'kite '))))
