// `exec` knows the test file and the config of runners that this project does not depend on.
import { rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { projectWith, runCommand } from '../support/addon-project.js'

const AVA = ['node', 'node_modules/ava/entrypoints/cli.mjs']
const AVA_HEAD = "const it = require('ava');"

async function projectUnder(name, version, addon, head, body) {
  const installed = await installInCache([{ name, version }], { allowScripts: false })
  const file = (code) => `${head}it('a', ${head ? '(t)' : '()'} => { ${code}; ${head && 't.pass()'} })`
  const cwd = projectWith(addon, { 'test/a.js': file(''), 'test/bad.js': file(body) })
  rmSync(join(cwd, 'node_modules', name), { force: true })
  symlinkSync(join(installed, 'node_modules', name), join(cwd, 'node_modules', name))
  return cwd
}

test.for([
  ['mocha', '12.0.3', ['node', 'node_modules/mocha/bin/mocha.js'], 'faults', '', "require('kit').segfault()", /ignore/],
  ['ava', '6.4.1', [...AVA, '--no-worker-threads'], 'faults', AVA_HEAD, "require('kit').segfault()", /files/],
  ['ava', '6.4.1', AVA, 'unloaded-code', AVA_HEAD, "require('kit')", /workerThreads/],
])('under %s %s, as %j, the setting lets the suite pass', async ([name, version, argv, addon, head, body, setting]) => {
  const cwd = await projectUnder(name, version, addon, head, body)
  const { cell } = await runCommand(cwd, argv)
  expect(cell).toMatchObject({ outcome: 'crashed', testFile: 'test/bad.js', scene: { test: { runner: name } } })
  const { text, lines } = cell.advice.now
  expect(lines.join()).toMatch(setting)
  writeFileSync(join(cwd, /In a new file (.+)$/.exec(text)[1]), lines.join('\n'))
  expect((await runCommand(cwd, argv)).cell.outcome).toBe('passed')
})
