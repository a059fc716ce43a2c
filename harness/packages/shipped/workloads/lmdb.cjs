// Every thread and process opens the same store, and a transaction stays open across an await.
const { join } = require('node:path')
const { open } = require('lmdb')

let db
module.exports = (ctx) => {
  db ??= open({ path: join(ctx.tmpDir, 'store'), noSync: true })
  return db.transaction(async () => {
    db.put('kite', 42)
    await new Promise((resolve) => setTimeout(resolve, 5))
    return db.get('kite')
  })
}
