const Database = require('better-sqlite3')

module.exports = (ctx) => {
  const db = new Database(':memory:')
  db.exec('create table notes (id integer primary key, body text)')
  db.prepare('insert into notes values (1, ?)').run(`note ${ctx.random()}`)
  const { body } = db.prepare('select body from notes where id = 1').get()
  db.close()
  return body
}
