// What a command's processes note about themselves, and that noting it changes nothing.
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { projectWith, runCommand } from '../../../support/addon-project.js'

test('a binary that a worker of a child process loaded is known, and still unloads', async () => {
  const cwd = projectWith('unloaded-code', {
    'main.cjs': "require('calm'); require('child_process').fork('child.cjs')",
    'child.cjs': `new (require('worker_threads').Worker)("require('kit')", { eval: true })`,
  })
  const { cell } = await runCommand(cwd, ['node', 'main.cjs'])
  const [calm, blob] = ['calm', 'blob'].map((name) => join(cwd, 'node_modules', name, 'a.node'))
  expect(cell.main.binaries).toEqual([calm, blob])
  expect(cell.stacks[0]).toMatchObject({ thread: 'worker 1', fault: { library: blob, unloaded: true } })
})

test("the user's NODE_OPTIONS, the module cache, descriptors and a load error's stack stay as they are", async () => {
  const cwd = projectWith('faults', {
    'own.cjs': "require('calm'); console.log('own preload')",
    'broken.node': 'not a library',
    'main.cjs': `try { require('./broken.node') } catch (error) { console.log(error.stack) }
      console.log(Object.keys(require.cache), require.main === module, Error.stackTraceLimit)
      console.log(require('fs').openSync(__filename), process.listenerCount('exit'))`,
  })
  const env = { NODE_OPTIONS: '--require ./own.cjs' }
  const bare = await execa('node', ['main.cjs'], { cwd, env, stripFinalNewline: false })
  const { cell } = await runCommand(cwd, ['node', 'main.cjs'], { env })
  expect(cell.stdout).toBe(bare.stdout)
  expect(cell.main.binaries).toEqual([join(cwd, 'node_modules/calm/a.node')])
  expect(cell.main.loadErrors).toMatchObject([{ file: join(cwd, 'broken.node') }])
})

test('a script that replaces NODE_OPTIONS keeps its options, and is still watched', async () => {
  const cwd = projectWith('faults', { 'main.cjs': "require('calm'); console.log(process.title, process.argv[2])" })
  const { cell } = await runCommand(cwd, ['sh', '-c', 'NODE_OPTIONS=--title=mine node main.cjs word'])
  expect(cell).toMatchObject({ stdout: 'mine word\n', main: { binaries: [join(cwd, 'node_modules/calm/a.node')] } })
})

test('ISOMATRIX_NOTES=off leaves a program alone', async () => {
  const argv = ['node', '-p', "(process.env.NODE_OPTIONS ?? '').includes('preload')"]
  const { cell } = await runCommand(projectWith('faults', {}), argv, { env: { ISOMATRIX_NOTES: 'off' } })
  expect(cell.stdout).toBe('false\n')
})

test.for([
  ['segfault', 'SIGSEGV'],
  ['abortNow', 'SIGABRT'],
])('%s has its JavaScript stack, and still ends the process with %s', async ([call, signal]) => {
  const cwd = projectWith('faults', { 'main.cjs': `function caller() {\nrequire('kit').${call}() }\ncaller()` })
  const { cell } = await runCommand(cwd, ['node', 'main.cjs'])
  expect(cell).toMatchObject({ signal, stderr: '', culprit: { package: 'fast' } })
  expect(cell.stacks[0].jsFrames.join('\n')).toMatch(/caller .*main.cjs:2/)
})
