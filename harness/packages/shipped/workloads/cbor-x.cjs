// Only long strings that are not ASCII go through the native code.
const { decode, encode } = require('cbor-x')

const words = Array.from({ length: 500 }, (_, i) => `käite-string-long-enough-for-native-${i}`)
module.exports = () => decode(encode(words))[499]
