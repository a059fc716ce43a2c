const { crc32, crc32c } = require('@node-rs/crc32')

module.exports = (ctx) => [crc32(`kite ${ctx.random()}`), crc32c(Buffer.alloc(4096, 'kite'))]
