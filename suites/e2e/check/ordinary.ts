// Ordinary workloads for fixtures/addons/ordinary.c, put together from the habits that people's tests have.
import { createServer } from 'node:net'

/** The calls that are faulty in the twin, each with the mode that shows it. */
export const CALLS = {
  twice: { code: 'addon.twice(input)', mode: 'threads' },
  later: { code: 'await addon.later(input)', mode: 'overlap' },
  boxed: { code: 'addon.boxed(input)', mode: 'stop-sweep' },
}

const listening = (port) => `const server = net.createServer()
  await new Promise((done, fail) => server.on('error', fail).listen(${port}, '127.0.0.1', done)) // mark`
const CLOSE = 'await new Promise((done) => server.close(done))'
const throughFile = (name, file) => ({
  before: `const ${name} = ${file}\n fs.writeFileSync(${name}, String(input)) // mark`,
  after: `result.${name} = fs.readFileSync(${name}, 'utf8')\n fs.unlinkSync(${name})`,
})

/** `top` runs as the workload loads, `before` and `after` around its call. A `flaw` lies on the line with the mark. */
export const HABITS = {
  clock: { after: 'result.at = Date.now()' },
  'coarse clock': { after: 'result.period = Math.floor(Date.now() / 2000)' },
  duration: { before: 'const began = performance.now()', after: 'result.isSlow = performance.now() - began > 8' },
  'log line': { after: "result.line = new Date().toISOString() + ' got ' + JSON.stringify(result.value)" },
  uuid: { after: 'result.id = crypto.randomUUID()' },
  'id as a key': { after: 'result.byId = { [crypto.randomUUID()]: 1 }' },
  "addon's counter": { after: 'result.number = addon.nextId()' },
  'own counter': { top: 'let count = 0', after: 'result.count = ++count' },
  'thread and process': { after: "result.where = [process.pid, require('node:worker_threads').threadId]" },
  'kind of thread': { after: "result.isMain = require('node:worker_threads').isMainThread" },
  cache: { before: 'addon.remember()' },
  'slow start': { before: 'addon.start()' },
  'own file': throughFile('own', "path.join(ctx.tmpDir, ctx.worker + '-' + ctx.iteration)"),
  'temporary folder': {
    before: "const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'app-'))\n fs.writeFileSync(folder + '/a', 'a')",
    after: 'fs.rmSync(folder, { recursive: true })',
  },
  'shared log': { after: "fs.appendFileSync(path.join(ctx.tmpDir, 'log'), 'called\\n')" },
  'free port': { before: listening(0), after: CLOSE, has: 'server' },
  'fixed port': { before: listening('PORT'), after: CLOSE, has: 'server', flaw: 'shared-port' },
  'one file': { ...throughFile('one', "path.join(ctx.tmpDir, 'data.txt')"), flaw: 'shared-file' },
  'file named by pid': {
    ...throughFile('byPid', "path.join(os.tmpdir(), 'data-' + process.pid)"),
    flaw: 'shared-file',
  },
  'lock file': {
    before: `const lock = path.join(ctx.tmpDir, 'app.lock')
      const takes = () => { try { fs.closeSync(fs.openSync(lock, 'wx')); return true } catch {} } // mark
      while (!takes()) await new Promise((done) => setTimeout(done, 2))`,
    after: 'fs.unlinkSync(lock)',
    flaw: 'left-file',
  },
  timer: { top: 'setInterval(() => {}, 1000) // mark', flaw: 'left-open' },
  'shared variable': {
    top: 'let latest',
    before: 'latest = input\n await addon.later(0) // mark',
    after: 'result.latest = latest',
    flaw: 'shared-state',
  },
}

/** The workload's text, and the line of its flaw. */
export function workloadOf(call, names, port = 0) {
  const habits = names.map((name) => HABITS[name])
  const textsOf = (part) => habits.map((one) => (one[part] ?? '').replace(' // mark', one.flaw ? '$&' : ''))
  const lines = [
    "const [addon, crypto, fs, net, os, path] = ['addon', 'crypto', 'fs', 'net', 'os', 'path'].map(require)",
    `const PORT = ${port}`,
    ...textsOf('top'),
    'module.exports = async (ctx) => {',
    'const input = Math.floor(ctx.random() * 1e6)',
    ...textsOf('before'),
    `const result = { value: ${CALLS[call].code} }`,
    ...textsOf('after').reverse(),
    'return result',
    '}',
  ].flatMap((text) => (text === '' ? [] : text.split('\n')))
  return { source: lines.join('\n'), line: lines.findIndex((line) => line.endsWith('// mark')) + 1 }
}

/** A port on this machine's loopback that nothing listens on. */
export async function freePort() {
  const server = createServer()
  await new Promise((done) => server.listen(0, '127.0.0.1', done))
  const { port } = server.address()
  await new Promise((done) => server.close(done))
  return port
}
