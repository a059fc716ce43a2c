// Only long strings that are not ASCII go through the native code.
const { pack, unpack } = require('msgpackr')

const words = Array.from({ length: 500 }, (_, i) => `käite-string-long-enough-for-native-${i}`)
module.exports = () => unpack(pack(words))[499]
