import { readdirSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { buildMatrix, runMatrix } from '../../harness/index.js'
import { cleanEnv, project } from '../support/cli.js'
import { docExamples } from '../support/docs.js'
import { installedProject } from '../support/installed.js'

test('the script in vitest.md runs, prints only its own lines and leaves no folder', async () => {
  const cwd = installedProject(docExamples('vitest'))
  const before = readdirSync(cwd)
  const { all } = await execa(process.execPath, ['matrix.mjs'], { cwd, env: cleanEnv(), extendEnv: false, all: true })
  expect(all).toBe('default/serial/hash default/spawn/hash\ndefault/serial/hash passed\ndefault/spawn/hash passed')
  expect(readdirSync(cwd)).toEqual(before)
})

test('a config from code is checked like one from a file', async () => {
  await expect(buildMatrix({ workload: [] })).rejects.toThrow('Did you mean "workloads"?')
})

test('aborting gives an incomplete result', async () => {
  const baseDir = project({ 'w.mjs': 'export default () => { for (;;); }' })
  const controller = new AbortController()
  const onEvent = ({ type }) => type === 'trial-start' && controller.abort()
  const result = await runMatrix({ workloads: 'w.mjs' }, { baseDir, signal: controller.signal, onEvent })
  expect(result).toMatchObject({ ok: false, complete: false })
})
