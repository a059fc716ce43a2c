// `exec --stress` on fixture addons, under real test runners.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { projectWith } from '../../support/addon-project.js'
import { isomatrix, project, ROOT } from '../../support/cli.js'
import { execStressed, JEST, vitestIn } from './stress.js'

/** Like bcrypt, the package reaches its addon only in a later callback. A test can put that off. */
const KIT = `const { twice } = require('fast')
const { randomBytes } = require('node:crypto')
exports.double = function double(number) {
  return new Promise((resolve) => {
    randomBytes(1, function next() {
      if (globalThis.isPutOff) return randomBytes(1, next)
      twice(number, resolve)
      globalThis.onReached?.()
    })
  })
}`

/** A runner waits for its environment's teardown, so a test's `afterFile` runs between its file's end and the stop. */
const ENVIRONMENTS = {
  'vitest-env.mjs': `export default {
    name: 'after-file', viteEnvironment: 'ssr', setup: (global) => ({ teardown: () => global.afterFile?.() }),
  }`,
  'jest-env.js': `const { TestEnvironment } = require(${JSON.stringify(join(ROOT, 'node_modules/jest-environment-node'))})
    module.exports = class extends TestEnvironment {
      async teardown() { await this.global.afterFile?.(); await super.teardown() }
    }`,
}
const IN_VITEST_ENVIRONMENT = '--environment=./vitest-env.mjs'
const RUNNERS = [
  ['a Vitest fork', [...vitestIn('forks'), IN_VITEST_ENVIRONMENT]],
  ['Jest', [...JEST, '--env=./jest-env.js']],
]

/** Left alone, the package's callback races with the runner's stop. */
const PUT_OFF = `globalThis.isPutOff = true
  globalThis.afterFile = () => new Promise((onReached) => Object.assign(globalThis, { isPutOff: false, onReached }));`

const auditing = (addon, before) =>
  projectWith(addon, {
    ...ENVIRONMENTS,
    'node_modules/kit/index.js': KIT,
    'src/audit.js': `const { double } = require('kit')\nexports.audit = () => {\n  return double(2)\n}`,
    'test/audit.test.js': `it('audits', async () => { ${before} require('../src/audit.js').audit() })`,
    'test/other.test.js': "it('doubles', async () => { expect(await require('kit').double(3)).toBe(6) })",
  })

const THE_CALL = {
  testFile: 'test/audit.test.js',
  callSite: { file: 'src/audit.js', line: 3 },
  culprit: { package: 'fast' },
  unawaited: { name: 'double' },
}

test.for(RUNNERS)('a call that nobody awaited in %s is named, and fails nothing', async ([, command]) => {
  const { exitCode, findings, stderr } = await execStressed(auditing('throws-in-completion', PUT_OFF), command)
  expect(findings).toMatchObject([{ ...THE_CALL, outcome: null, fails: false, cause: { code: 'unawaited-call' } }])
  expect(stderr).toContain('test/audit.test.js ended while a call of fast 2.1.0 was running\n')
  expect(stderr).toContain('The call: double(), at src/audit.js:3. Nothing awaits it.')
  expect(exitCode).toBe(0)
})

test.for(RUNNERS)('so is one that is in the addon already when its file ends in %s', async ([, command]) => {
  const locking = `const { lock, unlock } = require('kit')
    globalThis.afterFile = unlock
    it('locks', async () => {
      await lock()
      lock()
    })`
  const cwd = projectWith('pool-starved', { ...ENVIRONMENTS, 'lock.test.js': locking })
  const { exitCode, findings } = await execStressed(cwd, command)
  expect(findings).toMatchObject([
    { fails: false, cause: { code: 'unawaited-call' }, callSite: { file: 'lock.test.js', line: 5 } },
  ])
  expect(exitCode).toBe(0)
})

test('under threads it is held until its worker is stopped, so the crash strikes every time', async () => {
  const cwd = auditing('throws-in-completion', PUT_OFF)
  const command = [...vitestIn('threads'), IN_VITEST_ENVIRONMENT, 'audit']
  const { exitCode, findings, stderr } = await execStressed(cwd, command, ['--repeat', '2', '--seed', '7'])
  expect(findings).toMatchObject([{ ...THE_CALL, outcome: 'crashed', fails: true, count: 2 }])
  expect(stderr).toContain('was running, and vitest crashed with SIGABRT (2 of 2 runs)')
  expect(stderr).toContain('Do now: Await that call.')
  expect(stderr).toContain('run 2 of 2, seed 8: crashed. 2 of 2 failed so far.')
  expect(stderr).toContain('--stress --seed 7.')
  expect(exitCode).toBe(1)
})

test('a correct suite passes under threads, with fake timers', async () => {
  const cwd = auditing('throws-in-completion', 'vi.useFakeTimers(); await')
  const { exitCode, findings, stderr, seed } = await execStressed(cwd, vitestIn('threads'))
  expect(findings).toEqual([])
  expect(stderr).toContain(`To make the same choices again, use --stress --seed ${seed}.`)
  expect(exitCode).toBe(0)
})

test("a latent memory fault fails a passing suite, with the test file and the user's line", async () => {
  const files = {
    'sum.test.js': "require('node:test')('sums', async () => {\n  await require('kit').sum(Buffer.alloc(64))\n})",
  }
  const { exitCode, findings } = await execStressed(projectWith('collected-while-in-use', files), ['node', '--test'])
  expect(findings).toMatchObject([
    { cause: { code: 'collected-while-in-use' }, testFile: 'sum.test.js', callSite: { file: 'sum.test.js', line: 2 } },
  ])
  expect(exitCode).toBe(1)
})

test('a broken rule of Node-API has its own test file and line, though the process ran on', async () => {
  const broken = "it('breaks', () => {\n  require('kit').deletedReference()\n})"
  // Jest starts with the larger file.
  const cwd = projectWith('misuse', { 'a.test.js': broken, 'b.test.js': "it('b', () => {})" })
  const { exitCode, findings } = await execStressed(cwd, JEST)
  expect(findings).toMatchObject([{ fails: true, testFile: 'a.test.js', callSite: { file: 'a.test.js', line: 2 } }])
  expect(exitCode).toBe(1)
})

test('repeats show the output of the runs that fail, and no other', async () => {
  const script = `require('calm')
    const seed = process.env.ISOMATRIX_STRESS; console.log('said', seed); process.exit(seed === '2' ? 5 : 0)`
  const flags = ['--repeat', '3', '--seed', '1']
  const { exitCode, stdout, stderr } = await execStressed(projectWith('misuse', {}), ['node', '-e', script], flags)
  expect(`${stdout}${stderr}`.match(/said \d/g)).toEqual(['said 2'])
  expect(stderr).toContain('run 3 of 3, seed 3: passed. 1 of 3 failed so far.')
  expect(stderr).toContain('Under stress: calm 1.0.0. To make the same choices again, use --stress --seed 2.')
  expect(exitCode).toBe(5)
})

test.for([
  ['loads no addon', ['node', '-p', '1'], 'no addon was seen to load'],
  ['has no room for the guarded heap', ['sh', '-c', 'ulimit -v 8000000; node -r calm -p 1'], 'that stress reached'],
])('a command that passes but %s is not shown as clean', async ([, command, reason]) => {
  const { exitCode, stderr } = await execStressed(projectWith('misuse', {}), command)
  expect(stderr).toContain(reason)
  expect(stderr).not.toContain('No crash or hang seen')
  expect(exitCode).toBe(3)
})

test('a command that loads no addon and fails keeps its own exit code', async () => {
  expect((await execStressed(project(), ['sh', '-c', 'exit 7'])).exitCode).toBe(7)
})

test.for([
  [['--seed', '1'], '--seed picks the choices of --stress'],
  [['--stress', '--sanitizer', 'address'], 'cannot have "address" too'],
])('%s is refused', async ([flags, message]) => {
  const { exitCode, stderr } = await isomatrix(['exec', ...flags, '--', 'node', '-v'], { cwd: project() })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)])
})
