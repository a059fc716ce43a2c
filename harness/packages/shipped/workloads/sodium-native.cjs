const sodium = require('sodium-native')

module.exports = () => {
  const message = Buffer.from('kite')
  const key = Buffer.alloc(sodium.crypto_secretbox_KEYBYTES)
  const nonce = Buffer.alloc(sodium.crypto_secretbox_NONCEBYTES, 1)
  const box = Buffer.alloc(message.length + sodium.crypto_secretbox_MACBYTES)
  sodium.crypto_generichash(key, message)
  sodium.crypto_secretbox_easy(box, message, nonce, key)
  return box.toString('hex')
}
