// Files of tests, each with the verdict that it must get.
const NODE = "import assert from 'node:assert'; import { after, before, describe, it, test } from 'node:test'\n"
const LATER = 'new Promise((resolve) => setTimeout(resolve, 5))'

export const MOCHA_CONFIG = {
  'package.json': '{ "mocha": { "timeout": 54321 } }',
  '.mocharc.yml': 'require: ./hooks.cjs\nfgrep: slow\ninvert: true\nexpose-gc: true\nparallel: true\n',
  'hooks.cjs': 'exports.mochaHooks = { beforeEach() { this.hooked = true } }',
  'test/helper.cjs': 'let runs = 0; before(() => { runs++ }); exports.runs = () => runs',
}

export const HEALTHY = {
  'test/mocha-config.cjs': `const assert = require('node:assert'), { runs } = require('./helper.cjs')
    describe('config', () => {
      it('applies', function () { assert(this.hooked); assert.equal(this.timeout(), 54321); gc() })
      it('has new helpers', async () => { await ${LATER}; assert.equal(runs(), 1) })
      it('is slow', () => assert.fail())
      it.skip('is skipped')
    })`,
  'test/node-order.mjs': `${NODE} let state = 'new'
    const server = setInterval(() => {}, 1000)
    before(() => { assert.equal(state, 'new'); state = 'open' })
    after(() => { state = 'closed'; clearInterval(server) })
    let hasRun = false
    await test('awaited', () => { hasRun = true })
    assert(hasRun)
    describe('suite', () => {
      it('waits', async () => { await ${LATER}; assert.equal(state, 'open') })
      it.todo('may fail', () => assert.fail())
    })`,
  'test/script-main.cjs': `function main() { require('node:crypto').pbkdf2('a', 'b', 9, 8, 'sha1', () => { process.exitCode = 0 }) }
    process.exitCode = 1
    if (require.main === module) main()`,
}

export const HEALTHY_IN_OTHER_FORMATS = {
  'test/mocha-ts.ts': "import assert from 'node:assert'; let n: number = 0; it('is new', () => assert.equal(n++, 0))",
  'test/mocha-esm.mjs': "import { it } from 'mocha'; it('passes', () => {})",
  'test/node-ts.ts': `${NODE} let n: number = 0; test('is new', () => assert.equal(n++, 0))`,
  'test/node-cjs.cjs': `require('node:test')('outer', async (t) => { await t.test('inner', () => ${LATER}) })`,
  'test/script-exit.cjs': 'Promise.resolve().then(() => process.exit(0)).catch(() => process.exit(1))',
  'test/script-ts.ts': `const done: unknown = await ${LATER}; console.log(done)`,
}

export const FAULTY = {
  'mocha-fails.cjs': [
    "describe('sums', () => { it('passes', () => {}); it('adds', () => { throw new Error('no') }) })",
    /^failed: .*"sums adds" failed: no/,
  ],
  'mocha-skips.cjs': [
    "it.skip('a', () => {}); it('b', function () { this.skip() })",
    /^failed: .*No test ran: 2 skipped/,
  ],
  'node-fails.mjs': [
    `${NODE} describe('sums', () => { it('passes', () => {}); it('adds', async () => { await ${LATER}; throw new Error('no') }) })`,
    /^failed: .*"sums > adds" failed: no/,
  ],
  'node-skips.mjs': [
    `${NODE} describe('a', () => { it('b', (t) => t.skip()); it.todo('c') })`,
    /^failed: .*No test ran/,
  ],
  'script-late.cjs': ['setTimeout(() => { process.exitCode = 3 }, 5)', /^failed: .*exit code 3/],
}

export const MORE_FAULTY = {
  'mocha-filtered.cjs': ["it('is slow', () => {})", /^failed: .*No test ran/],
  'mocha-hook.cjs': ["after(() => { throw new Error('no') }); it('a', () => {})", /^failed: .*"after all" hook.*no/],
  'mocha-uncaught.cjs': [
    "it('a', (done) => { setImmediate(() => { throw new Error('no') }) })",
    /^failed: .*"a" failed: no/,
  ],
  'mocha-afterwards.cjs': ["it('a', () => { setTimeout(() => { throw new Error('no') }, 50) })", /^failed: .*no/],
  'node-empty.mjs': [`${NODE} describe('a', () => {})`, /^failed: .*No test ran/],
  'node-hook.mjs': [`${NODE} after(() => { throw new Error('no') }); test('a', () => {})`, /^failed: .*failed: no/],
  'node-suite.mjs': [
    `${NODE} test('a', () => {}); describe('b', () => { throw new Error('no') })`,
    /^failed: .*"b" failed: no/,
  ],
  'node-top.mjs': [`${NODE} test('a', () => {}); throw new Error('no')`, /^failed: .*no/],
  'node-afterwards.mjs': [
    `${NODE} test('a', () => { setTimeout(() => { throw new Error('no') }, 50) })`,
    /^(exited|failed): /,
  ],
  'script-throws.mjs': [`${LATER}.then(() => { throw new Error('no') })`, /^failed: .*no/],
  'script-stuck.mjs': ['await new Promise(() => {})', /^failed: .*never settled/],
  'script-exits.cjs': ['setImmediate(() => process.exit(2))', /^failed: .*exit code 2/],
  'wrong-export.mjs': ['console.log(1); export function run() {}', /^failed: .*exports no function/],
}

export const sourcesOf = (cases) => Object.fromEntries(Object.entries(cases).map(([name, [source]]) => [name, source]))
