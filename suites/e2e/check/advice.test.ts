import { chmodSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, delimiter, join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { installSpec } from '../../../harness/installed/manifest.js'
import { CLI, cleanEnv, fixture, project } from '../../support/cli.js'
import { addonProject, check, checkJson, fixtureText } from './support.js'

/** An addon in the making, with a space in its path. */
function ownProject(binary, files = {}) {
  const root = project({
    'my addon/package.json': '{ "name": "my-addon", "version": "1.0.0" }',
    'my addon/index.js': "module.exports = require('./addon.node')\n",
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`my addon/${name}`, text])),
  })
  copyFileSync(fixture(`build/${binary}.node`), join(root, 'my addon/addon.node'))
  return join(root, 'my addon')
}

/** Gives a shell the command that follows a label in a report. `npx isomatrix` runs the built command. */
function runPrinted(report, label, cwd, more = '') {
  const bin = project({ npx: `#!/bin/sh\nshift\nexec '${process.execPath}' '${CLI}' "$@"\n` })
  chmodSync(join(bin, 'npx'), 0o755)
  const [, command] = new RegExp(`${label}[^\\n]*?:\\s+((?:npx|node|env|npm) .*)`).exec(report)
  const env = cleanEnv({ PATH: bin + delimiter + process.env.PATH, ISOMATRIX_CACHE: join(cwd, '.cache') })
  return execa('sh', ['-c', `exec ${command} ${more}`], { cwd, env, extendEnv: false, reject: false })
}

test.for(['.', 'addon.node'])('the commands in the report on %s work as printed', async (target) => {
  const cwd = ownProject('unloaded-code')
  const { stdout } = await check(cwd, [target, '--mode', 'sequential', '--workers', '2'])
  expect((await runPrinted(stdout, 'Reproduction', cwd)).signal).toBe('SIGSEGV')
  expect(await runPrinted(stdout, 'Again', cwd)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('SIGSEGV'),
  })
})

test.for(['.', 'addon.node'])('the workload and the command suggested for %s call it', async (target) => {
  const cwd = ownProject('data-race-fixed')
  const { stdout } = await check(cwd, [target, '--mode', 'serial'])
  const [, file, code] = /write (workload\.\w+):?\n((?:.*\n){3})/.exec(stdout)
  writeFileSync(join(cwd, file), code.replaceAll('│', '').replace('someFunction', 'sum'))
  const next = await runPrinted(stdout, 'Then run', cwd, '--mode serial')
  expect(next).toMatchObject({ exitCode: 0, stdout: expect.not.stringContaining('Only loading') })
})

test("a reproduction finds the user's own package through no link and no registry", async () => {
  const own = ownProject('unloaded-code')
  const { result } = await checkJson(own, ['.', '--mode', 'sequential', '--workers', '2'])
  const { file, failures } = result.check.findings[0].reproduction
  expect(failures).toBeGreaterThan(0)
  expect(readdirSync(join(result.folder, 'reproductions'))).toEqual([basename(file)])
  const script = readFileSync(join(result.folder, file), 'utf8')
  expect(script).not.toContain('npm install')
  const elsewhere = { cwd: project({ 'bug.cjs': script }), env: { PROJECT_FOLDER: own }, reject: false }
  expect((await execa(process.execPath, ['bug.cjs'], elsewhere)).signal).toBe('SIGSEGV')
})

test('a package that was installed under another name is installed under that name again', () => {
  const cwd = project({ 'node_modules/old/package.json': '{ "name": "kite", "version": "1.0.0" }' })
  expect(installSpec('old', join(cwd, 'node_modules/old'))).toBe('old@npm:kite@1.0.0')
})

test('the command for a reproduction starts the sanitizer that found the fault', async () => {
  const cwd = addonProject('heap-overflow-asan', { 'calls.cjs': fixtureText('causes/heap-overflow.cjs') })
  const flags = ['--sanitizer', 'address', '--mode', 'serial', '--workload', 'calls', '--repeat', '1', '--no-compare']
  const { stdout } = await check(cwd, ['addon', 'calls.cjs', ...flags])
  expect((await runPrinted(stdout, 'Reproduction', cwd)).stderr).toContain('heap-buffer-overflow')
})

test.for([
  { target: '.', call: 'segfault', remedy: /^Start from/ },
  { target: 'addon.node', call: 'segfault', remedy: /^Start from/ },
  { target: '.', call: 'missing', remedy: /how the workload calls it/ },
])('there is no maintainer to tell about $call() in $target', async ({ target, call, remedy }) => {
  const cwd = ownProject('faults', { 'calls.cjs': `module.exports = () => require('./addon.node').${call}()` })
  const { result } = await checkJson(cwd, [target, 'calls.cjs', '--mode', 'serial', '--workload', 'calls'])
  expect(result.check.findings[0].cause.remedy).toMatch(remedy)
})
