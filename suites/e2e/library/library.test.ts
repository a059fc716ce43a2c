import { readdirSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { buildMatrix, runMatrix } from '../../../harness/index.js'
import { cleanEnv, project } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'
import { installedProject } from '../../support/installed.js'

test('runMatrix prints nothing and leaves no folder', async () => {
  const cwd = installedProject(docExamples('running', 'Run a workload', 'From code'))
  const before = readdirSync(cwd)
  const { all } = await execa(process.execPath, ['matrix.mjs'], { cwd, env: cleanEnv(), extendEnv: false, all: true })
  expect(all).toBe(docExamples('running')['matrix.txt'].trim())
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
