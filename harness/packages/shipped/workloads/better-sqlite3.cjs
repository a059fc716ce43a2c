const { mkdtempSync } = require('node:fs')
const { join } = require('node:path')
const Database = require('better-sqlite3')

let file
module.exports = (ctx) => {
  file ??= join(mkdtempSync(join(ctx.tmpDir, 'db-')), 'notes.db')
  const db = new Database(file)
  db.pragma('synchronous = off')
  db.function('shout', (text) => text.toUpperCase())
  db.exec('create table if not exists notes (id integer primary key, body text)')
  const insert = db.prepare('insert or replace into notes values (1, ?)')
  db.transaction((body) => insert.run(body))(`note ${ctx.random()}`)
  const bodies = [...db.prepare('select shout(body) from notes').pluck().iterate()]
  db.close()
  return bodies.join()
}
