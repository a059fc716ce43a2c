// A pass must be earned: by a healthy serial baseline, and by values that were really compared.
import { expect, test } from 'vitest'
import { isomatrixJson, project } from '../../support/cli.js'

const saying = (pattern) => expect.stringMatching(pattern)
const MAIN = "const { isMainThread: main } = require('node:worker_threads');"
const SMALL = { workers: 2, iterations: 2, modes: ['threads'] }

/** Runs CommonJS sources by name, and gives their cells as `mode/name`. */
async function run(sources, config = {}) {
  const files = Object.fromEntries(Object.entries(sources).map(([name, text]) => [`${name}.cjs`, MAIN + text]))
  const cwd = project({
    ...files,
    'isomatrix.config.json': JSON.stringify({ workloads: '*.cjs', ...SMALL, ...config }),
  })
  const { result, exitCode } = await isomatrixJson(['run'], { cwd })
  return { exitCode, cells: Object.fromEntries(result.cells.map((cell) => [`${cell.mode}/${cell.workload}`, cell])) }
}

const FAULTY = {
  reversed: 'let first; module.exports = ({ iteration }) => { first ??= iteration; if (first > 0) process.abort() }',
  exit: "if (main) process.on('exit', () => process.abort()); module.exports = () => 1",
  call: 'module.exports = () => { if (main) process.abort() }',
}

test('a crash in the baseline is a fault, with its stack', async () => {
  const { cells, exitCode } = await run(FAULTY, { repeat: 2 })
  const crashed = { ok: false, outcome: 'crashed', signal: 'SIGABRT', faults: [{ inBaseline: true }] }
  expect(cells).toMatchObject({
    'threads/reversed': { ...crashed, compared: true, message: saying(/alone, with the calls in reverse order/) },
    'threads/exit': { ...crashed, phase: 'exit', trials: { total: 2, unexpected: 1 } },
    'threads/call': { ...crashed, compared: false, trials: { total: 2, unexpected: 2 } },
  })
  expect(cells['threads/call'].stacks).toMatchObject([{ state: 'crashed', thread: saying(/run on one thread/) }])
  expect(exitCode).toBe(1)
})

test('an expectation in serial allows it, and a cell that it leaves uncompared is skipped', async () => {
  const { cells, exitCode } = await run(FAULTY, { expect: [{ mode: 'serial', outcome: 'crashed' }] })
  expect(cells).toMatchObject({
    'threads/reversed': { outcome: 'passed', compared: true },
    'threads/exit': { outcome: 'passed', compared: true },
    'threads/call': { outcome: 'skipped', message: saying(/could not be compared/) },
  })
  expect(exitCode).toBe(0)
})

test.for([
  { mode: 'threads', outcome: 'crashed' },
  { mode: 'serial', outcome: 'crashed', signal: 'SIGSEGV' },
])('the expectation %j does not allow it', async (rule) => {
  const { cells } = await run({ exit: FAULTY.exit }, { expect: [rule] })
  expect(cells['threads/exit']).toMatchObject({ ok: false, faults: [{ inBaseline: true }] })
})

test('a workload that sets itself up in its first iteration is compared', async () => {
  const sources = {
    throws: 'let db; module.exports = (ctx) => { if (ctx.iteration === 0) db = { main }; return db.main }',
    differs: 'let key; module.exports = (ctx) => { if (ctx.iteration === 0) key = main; return key }',
    waits: `let open; const ready = new Promise((resolve) => { open = resolve })
      module.exports = (ctx) => { if (ctx.iteration === 0) open(main); return ready }`,
  }
  const { cells } = await run(sources, { modes: ['serial', 'threads'] })
  for (const name of Object.keys(sources)) {
    expect(cells[`serial/${name}`]).toMatchObject({ outcome: 'passed', compared: true })
    expect(cells[`threads/${name}`]).toMatchObject({ outcome: 'wrong-result', message: saying(/false, not true/) })
  }
})

test('the baseline gets the timeout once for each worker', async () => {
  // Only the baseline is slow, and its sleep alone is longer than the timeout.
  const slow =
    "module.exports = async () => { if (main) await require('node:timers/promises').setTimeout(1100); return main }"
  const { cells } = await run({ slow }, { workers: 6, iterations: 1, timeout: '6s' })
  expect(cells['threads/slow']).toMatchObject({ outcome: 'wrong-result', compared: true })
})

test('what people return is compared, and what cannot be is named', async () => {
  const returns = (value) => `module.exports = () => (${value})`
  const wrong = {
    code: ["Object.assign(new Error('x'), { code: main })", /value\.code is false/],
    cause: ["new Error('x', { cause: new Error(String(main)) })", /value\.cause\.message/],
    errors: ['[new AggregateError([1, main])]', /value\[0\]\.errors\[1\]/],
    whole: ['2 ** 60 + (main ? 0 : 2 ** 25)', /value is 1152/],
    url: ["{ url: new URL('file:///' + main) }", /value\.url\.text/],
    date: ['new Date(main ? 0 : NaN)', /Invalid Date/],
  }
  const dropped = {
    secret: ['{ list: [new (class Key { #bits = main; bits() { return this.#bits } })()] }', /list\[\] .*state of Key/],
    symbol: ["{ id: 1, [Symbol('s')]: main }", /Symbol\(s\)/],
    callback: ["Object.assign(new Error('x'), { retry() {} })", /value\.retry \(not plain data\)/],
    label: ['{ bytes: Object.assign(Buffer.alloc(2), { width: main }) }', /value\.bytes \(its property width\)/],
    empty: ['{}', /is \{\} once cloned/],
  }
  const plain = returns("{ at: new Set([new Date('no')]), error: new Error('x'), point: new (class { x = 1 })() }")
  const sources = Object.entries({ ...wrong, ...dropped }).map(([name, [value]]) => [name, returns(value)])
  const { cells } = await run({ ...Object.fromEntries(sources), plain }, { workers: 1, iterations: 1 })
  for (const [name, [, message]] of Object.entries(wrong))
    expect.soft(cells[`threads/${name}`]).toMatchObject({ outcome: 'wrong-result', message: saying(message) })
  for (const [name, [, notice]] of Object.entries(dropped))
    expect.soft(cells[`threads/${name}`]).toMatchObject({ outcome: 'passed', notices: [saying(notice)] })
  expect(cells['threads/plain']).toMatchObject({ outcome: 'passed', compared: true, notices: [] })
})

test("a passing cell's stderr pattern is checked", async () => {
  const sources = { quiet: 'module.exports = () => 1', loud: "module.exports = () => console.error('ready')" }
  const config = { modes: ['serial'], compare: false, expect: [{ outcome: 'passed', stderr: 'ready' }] }
  const { cells, exitCode } = await run(sources, config)
  expect(cells).toMatchObject({
    'serial/quiet': { ok: false, message: saying(/stderr to match \/ready\//) },
    'serial/loud': { ok: true },
  })
  expect(exitCode).toBe(1)
})
