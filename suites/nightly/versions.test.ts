// `check --versions` on published packages, and on a fault that is rare.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { registry } from '../e2e/check/registry.js'
import { checkJson } from '../e2e/check/support.js'
import { isomatrix, isomatrixJson, project } from '../support/cli.js'
import { letCellsWrite } from '../support/view.js'

test('lightningcss is clean from 1.30.1, in a project that does not have it', async () => {
  const { result } = await isomatrixJson(['check', 'lightningcss', '--versions', '>=1.29.1 <1.32'])
  expect(result.check).toMatchObject({ firstFaulty: '1.29.1', firstClean: '1.30.1' })
  expect(result.check.versionSearch.following.cause).toBe('unloaded-code')
})

test('the command that exec prints works as printed', async () => {
  const cwd = project({
    'package.json': '{ "dependencies": { "lightningcss": "1.29.1" } }',
    'main.cjs': "new (require('node:worker_threads').Worker)(`require('lightningcss')`, { eval: true })",
  })
  await execa('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd })
  await isomatrix(['exec', '--reporter', 'json=exec.json', '--', 'node', 'main.cjs'], { cwd })
  const { next } = JSON.parse(readFileSync(join(cwd, 'exec.json'), 'utf8')).cells[0].advice
  expect(next).toContain('--versions')
  const { result } = await isomatrixJson(next.slice(2), { cwd })
  expect(result.check).toMatchObject({ firstClean: '1.30.1', versionSearch: { isUpgrade: true } })
})

test('a rare fault is not called fixed', async () => {
  letCellsWrite()
  // Each version counts its workers in a file beside it, and every eighth one throws.
  const rare = {
    'index.js': `const { appendFileSync, statSync } = require('node:fs')
      if (!require('node:worker_threads').isMainThread) {
        appendFileSync(__dirname + '/count', '.')
        if (statSync(__dirname + '/count').size % 8 === 0) throw new Error('unlucky')
      }`,
  }
  const { env } = await registry({ versions: { '1.0.0': rare, '1.1.0': rare, '1.2.0': { 'index.js': '' } } })
  const flags = ['--mode', 'threads', '--workers', '1', '--jobs', '1', '--repeat', '8']
  const { result } = await checkJson(project({ 'package.json': '{}' }), ['kite', '--versions', '*', ...flags], env)
  expect(result.check.versions.map(({ verdict }) => verdict)).toEqual(['faults', 'faults', 'no-faults-seen'])
})
