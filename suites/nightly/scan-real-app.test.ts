// One scan, with no config, of an application with ten addons among several hundred packages.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { answers, scanJson } from '../e2e/scan/support.js'
import { fixture, project, ROOT } from '../support/cli.js'

const CLEAN = 'no-faults-seen'

test.for(['npm', 'pnpm'])('installed by %s', { timeout: 1_800_000 }, async (manager) => {
  const cwd = project({ 'package.json': readFileSync(fixture('real-addons/app.json'), 'utf8') })
  await execa(manager === 'npm' ? 'npm' : join(ROOT, 'node_modules/.bin/pnpm'), ['install', '--ignore-scripts'], {
    cwd,
  })
  const { result, exitCode } = await scanJson(cwd)
  const seen = answers(result)
  expect([exitCode, result.scan.length, result.clashes]).toEqual([1, 10, []])
  expect(seen).toMatchObject({
    lightningcss: { 'vitest-threads': 'faults', 'vitest-forks': CLEAN, jest: CLEAN, 'worker-pool': 'faults' },
    bcrypt: { 'vitest-threads': 'call-in-flight', 'vitest-forks': CLEAN, jest: CLEAN, 'worker-pool': 'call-in-flight' },
    'tree-sitter': {
      'vitest-forks': CLEAN,
      jest: 'faults',
      'worker-pool': expect.stringMatching(/faults|call-in-flight/),
    },
    rollup: { 'vitest-threads': 'faults', 'vitest-forks': CLEAN, jest: CLEAN },
  })
  expect(seen['tree-sitter']['vitest-threads']).not.toBe('faults')
  expect(new Set(Object.values(seen.msgpackr))).toEqual(new Set([CLEAN]))
  // Rollup crashes only in a worker that imports it and makes no call.
  const failed = result.cells.filter(({ backend, excused }) => backend === 'rollup' && excused)
  expect(new Set(failed.map(({ workload }) => workload))).toEqual(new Set(['load']))
})

test('the race in @node-rs/xxhash 1.3.0 is found in at least 9 scans of 10', { timeout: 1_800_000 }, async () => {
  const cwd = project({ 'package.json': '{ "dependencies": { "@node-rs/xxhash": "1.3.0" } }' })
  await execa('npm', ['install', '--ignore-scripts'], { cwd })
  let found = 0
  for (let seed = 1; seed <= 10; seed++) {
    const { result } = await scanJson(cwd, ['--seed', String(seed)])
    found += Number(result.cells.some(({ mode, ok }) => mode === 'hammer' && !ok))
  }
  expect(found).toBeGreaterThanOrEqual(9)
})
