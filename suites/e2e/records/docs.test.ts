import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { cleanEnv, isomatrix, isomatrixJson, project, ROOT } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'

test.each(['map', 'jobs'])('%s.mjs in the jobs page prints what the page shows', async (name) => {
  const examples = docExamples('jobs', 'isolatedMap', 'runJobs')
  const cwd = project(examples)
  mkdirSync(join(cwd, 'node_modules'))
  symlinkSync(ROOT, join(cwd, 'node_modules/isomatrix'))
  const { stdout } = await execa(process.execPath, [`${name}.mjs`], {
    cwd,
    env: cleanEnv({ FORCE_COLOR: '0' }),
    extendEnv: false,
  })
  expect(`${stdout}\n`).toBe(examples[`${name}.txt`])
})

test('the config in the jobs page runs, and a flag overrides its resources', async () => {
  const { exitCode, result } = await isomatrixJson(['run', '--cores', '1'], {
    cwd: project(docExamples('jobs', 'Scheduling')),
  })
  expect(exitCode).toBe(0)
  expect(result.cells).toMatchObject([
    { workload: 'migrate' },
    { workload: 'query', metrics: { cores: { min: 1, max: 1 } } },
  ])
})

test('the commands in the records page work in turn', async () => {
  const examples = docExamples('records')
  const cwd = project(examples)
  for (const line of examples['commands.sh'].trim().split('\n')) {
    expect(await isomatrix(line.split(' ').slice(2), { cwd }), line).toMatchObject({ exitCode: 0 })
  }
  expect(readFileSync(join(cwd, 'night/artifacts/default/threads/parse/0/input-3.json'), 'utf8')).toBe('{"worker":3}')
  expect(readFileSync(join(cwd, 'report.xml'), 'utf8')).toContain('<testcase')
})
