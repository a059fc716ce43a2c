import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { cleanEnv, ROOT } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'
import { installedProject } from '../../support/installed.js'

const suite = (config) => `import { describeMatrix } from 'isomatrix/vitest'\ndescribeMatrix(${JSON.stringify(config)})`

function vitest(files, args, env = {}) {
  const options = { cwd: installedProject(files), env: cleanEnv({ NO_COLOR: '1', ...env }), extendEnv: false }
  const command = ['node_modules/vitest/vitest.mjs', 'run', '--maxWorkers=1', ...args]
  return execa(process.execPath, command, { ...options, reject: false, all: true })
}

const FAULTY = {
  'ok.mjs': 'export default () => 1',
  'crash.mjs': `import { writeSync } from 'node:fs'
    export default () => { writeSync(2, 'last words'); process.kill(process.pid, 'SIGSEGV'); for (;;); }`,
  'spin.mjs': 'export default () => { for (;;); }',
  'faults.test.ts': suite({
    workloads: [{ file: 'ok.mjs', after: 'crash' }, 'crash.mjs'],
    modes: ['threads'],
    compare: false,
  }),
  'slow.test.ts': suite({ workloads: ['spin.mjs'], modes: ['serial'], timeout: '300ms', compare: false }),
}

test.each(['threads', 'forks'])('each cell is one test in the %s pool, with its own timeout', async (pool) => {
  const args = [`--pool=${pool}`, '--reporter=json', '--testTimeout=1']
  const run = await vitest({ ...docExamples('running', 'From Vitest'), ...FAULTY }, args)
  const results = JSON.parse(run.stdout).testResults.flatMap((file) => file.assertionResults)
  const tests = Object.fromEntries(
    results.map(({ title, status, failureMessages }) => [title, [status, ...failureMessages]]),
  )
  expect(tests).toEqual({
    'default/threads/hash': ['passed'],
    'default/fork/hash': ['passed'],
    'default/threads/crash': ['failed', expect.stringMatching(/crashed.*SIGSEGV.*last words.*Seed: 1/s)],
    'default/threads/ok': ['skipped'],
    'default/serial/spin': ['failed', expect.stringContaining('timed-out')],
  })
  expect(run.exitCode).toBe(1)
})

const TWO_BACKENDS = {
  'ok.mjs': FAULTY['ok.mjs'],
  'a.test.ts': suite({
    workloads: ['ok.mjs'],
    modes: ['serial'],
    backends: { here: {}, gone: { skip: 'Install it.' } },
  }),
  'vitest.config.mjs': `import { noSkips } from ${JSON.stringify(join(ROOT, 'suites/support/no-skips.ts'))}
    export default { test: { reporters: ['verbose', noSkips] } }`,
}

test('ISOMATRIX_BACKEND selects cells, and an unknown name lists the known ones', async () => {
  const known = await vitest(TWO_BACKENDS, [], { ISOMATRIX_BACKEND: 'here' })
  expect([known.exitCode, known.all]).toEqual([0, expect.stringMatching(/here\/serial\/ok.*Tests +1 passed \(1\)/s)])
  const unknown = await vitest(TWO_BACKENDS, [], { ISOMATRIX_BACKEND: 'gpu' })
  expect(unknown.all).toContain('Unknown backend "gpu" in ISOMATRIX_BACKEND. Backends: here, gone.')
  expect(unknown.exitCode).toBe(1)
})

test("a skipped cell has its reason, and fails this repository's CI", async () => {
  const run = await vitest(TWO_BACKENDS, [])
  expect([run.exitCode, run.all]).toEqual([1, expect.stringMatching(/forbids: .*gone\/serial\/ok: Install it\./)])
})
