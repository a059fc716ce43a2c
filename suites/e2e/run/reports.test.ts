import { chmodSync, readFileSync, renameSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { CLI, cleanEnv, isomatrix, project } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'
import { junitErrors, logCommands, xpath } from '../../unit/reporters/support/render.js'

const FORMATS = ['json', 'junit', 'markdown', 'github', 'html']
const toFiles = (folder) => FORMATS.flatMap((name) => ['--reporter', `${name}=${folder}/${name}`])
const read = (...path) => readFileSync(join(...path), 'utf8')

/** Runs a script in which `npx isomatrix` is the built command. */
function shell(script, cwd, env = {}) {
  const bin = project({ npx: '#!/bin/sh\nshift\nexec "$TEST_NODE" "$TEST_CLI" "$@"\n' })
  chmodSync(join(bin, 'npx'), 0o755)
  const tools = { PATH: bin + delimiter + process.env.PATH, TEST_NODE: process.execPath, TEST_CLI: CLI }
  return execa('bash', ['-c', script], { cwd, env: cleanEnv({ ...tools, ...env }), extendEnv: false, reject: false })
}

test('the examples in the manual write their reports', async () => {
  const examples = docExamples('reports')
  const cwd = project(examples)
  const { stdout, stderr } = await shell(examples['reports.sh'], cwd)
  expect(stderr).toMatch(/^\[2\/2\] ✗ /m)
  expect(stdout).not.toContain('[2/2]')
  expect(stdout).toMatch(/^FAILED {2}2 cells: 2 unexpected/m)
  expect(xpath(read(cwd, 'junit.xml'), 'count(//failure)')).toBe('2')
  for (const file of ['report.html', 'report.md']) expect(read(cwd, file)).toContain('bad input')

  const actions = await shell(examples['actions.sh'], cwd, { GITHUB_STEP_SUMMARY: 'summary', GITHUB_WORKSPACE: cwd })
  expect(actions.stdout).toMatch(/^::error file=parse\.mjs,title=default\/threads\/parse.*bad input/m)
  expect(read(cwd, 'summary')).toMatch(/^## default\/threads\/parse failed: .*bad input.*\n\n\*\*isomatrix: FAILED/)
})

test('a workload with a hostile name and output is text in every format, and can be repeated', async () => {
  const file = `it's <b> $(echo x) ]]>.cjs`
  const cwd = project({
    [file]: `module.exports = () => {
      const { writeSync } = require('node:fs')
      writeSync(1, '::error::forged\\n<script>]]>\\n')
      writeSync(2, Buffer.from([0x1b, 0x5b, 0x32, 0x4a, 0, 0xff, 0xc0, 0x21]))
      throw new Error('##[error]\\x1b[31m')
    }`,
  })
  const args = ['run', file, '--mode', 'serial', '--workers', '1', '--no-compare', '--out', 'my run']
  const run = await isomatrix([...args, ...toFiles('live')], { cwd, env: { NO_COLOR: '1' } })
  expect(run.exitCode).toBe(1)
  expect(run.stdout).toContain('│ \\x1b[2J\\x00\ufffd\ufffd!')
  expect(logCommands(`${run.stdout}\n${run.stderr}`)).toEqual([])
  expect(junitErrors(read(cwd, 'live/junit'))).toBe('')

  const later = await isomatrix(['report', 'my run', ...toFiles('later')], { cwd, env: { NO_COLOR: '1' } })
  expect(later.stdout).toBe(run.stdout)
  for (const name of FORMATS) {
    expect(read(cwd, 'live', name)).not.toMatch(/[^\P{Cc}\n]/u)
    expect(read(cwd, 'later', name)).toBe(read(cwd, 'live', name).replace(/(?<=^::error )file=.*?,/m, ''))
  }

  const again = await shell(run.stdout.match(/Again: (.*)/)[1], cwd)
  expect(again.exitCode).toBe(1)
  expect(again.stdout).toContain(`default/serial/${file.replace('.cjs', '')}   failed`)
})

test('the reports of exec name its command, also from a record that was moved', async () => {
  const cwd = project()
  await isomatrix(['exec', '--out', 'first', '--', 'sh', '-c', 'kill -SEGV $$'], { cwd })
  renameSync(join(cwd, 'first'), join(cwd, 'moved'))
  await isomatrix(['report', 'moved', ...toFiles('later')], { cwd })
  expect(read(cwd, 'later/markdown')).toMatch(/^## sh crashed with SIGSEGV\n.*exec -- sh -c 'kill -SEGV \$\$'/s)
  expect(read(cwd, 'later/markdown')).not.toContain('moved')
  expect(read(cwd, 'later/html')).toMatch(/<h1[^>]*>sh crashed with SIGSEGV.*Command:.*kill -SEGV/s)
})
