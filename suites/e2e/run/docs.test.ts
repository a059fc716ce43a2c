import { expect, test } from 'vitest'
import { isomatrix, isomatrixJson, project } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'
import { installedProject } from '../../support/installed.js'

const argumentsOf = (line) => [...line.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word).slice(2)

test('the commands in running.md work', async () => {
  const examples = docExamples('running', 'Run a workload')
  const cwd = project(examples)
  const run = await isomatrixJson(argumentsOf(examples['run.sh']), { cwd })
  expect([run.exitCode, Object.keys(run.cells)]).toEqual([0, ['default/threads/compress', 'default/fork/compress']])
  const list = await isomatrix(argumentsOf(examples['list.sh']), { cwd })
  expect([list.exitCode, list.stdout]).toEqual([0, expect.stringContaining('default/random/compress')])
})

test('the configs in config.md work', async () => {
  const cwd = installedProject(docExamples('config'))
  const { exitCode, result } = await isomatrixJson(['run'], { cwd })
  expect(result.cells.map(({ id, outcome }) => `${id} ${outcome}`)).toEqual([
    'loop/serial/sum passed',
    'loop/threads/sum passed',
    'formula/serial/sum passed',
    'formula/threads/sum failed',
  ])
  expect(exitCode).toBe(0)
  const quick = await isomatrixJson(['run', '--config', 'quick.json'], { cwd })
  expect([quick.exitCode, Object.keys(quick.cells)]).toEqual([0, ['loop/fork/sum']])
})
