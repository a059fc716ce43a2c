// The portable host on Windows, as far as Wine can show it. Wine is slow, so each thing is done once.

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { MODE_NAMES } from '../../harness/model/modes.js'
import { windowsPath } from '../../scripts/lib/wine.mjs'
import { project } from '../support/cli.js'
import { setUpWindows } from './wine.js'

const SMALL = ['--workers', '2', '--iterations', '1', '--timeout', '3m']
const cleanUps = []
let windows = null

beforeAll(async () => {
  windows = await setUpWindows((cleanUp) => cleanUps.push(cleanUp))
})
afterAll(async () => {
  for (const cleanUp of cleanUps.toReversed()) await cleanUp()
})

/** A project in a folder with a space, which has the addon as a file and as the installed package `crashes`. */
function app(files = {}) {
  const all = {
    'package.json': '{ "name": "app", "dependencies": { "crashes": "1.0.0" } }',
    'crashes.node': windows.addon,
    'node_modules/crashes/package.json': '{ "name": "crashes", "version": "1.0.0", "main": "crashes.node" }',
    'node_modules/crashes/crashes.node': windows.addon,
    ...files,
  }
  return join(
    project(Object.fromEntries(Object.entries(all).map(([name, text]) => [`my app/${name}`, text])), (cleanUp) =>
      cleanUps.push(cleanUp),
    ),
    'my app',
  )
}

async function json(words, cwd) {
  const run = await windows.isomatrix([...words, '--reporter', 'json'], cwd)
  expect(run.stdout, run.stderr).not.toBe('')
  const result = JSON.parse(run.stdout)
  return { ...run, result, cells: Object.fromEntries(result.cells.map((cell) => [cell.id, cell])) }
}

const calling = (name) => `module.exports = () => require('./crashes.node').${name}(2)`

test.concurrent('every mode passes or says why it cannot run, and the run can be read back as `latest`', async () => {
  const cwd = app({ 'twice.cjs': calling('twice') })
  const { result, cells } = await json(['run', 'twice.cjs', '--mode', MODE_NAMES.join(), ...SMALL], cwd)
  const skipped = result.cells.filter(({ outcome }) => outcome === 'skipped')
  expect(result.cells.filter(({ ok }) => !ok).map(({ id, message }) => [id, message])).toEqual([])
  expect(skipped.map(({ mode }) => mode).sort()).toEqual([
    'fork-after-parallel',
    'forkserver',
    'handover',
    'os-fork',
    'stop-sweep',
  ])
  for (const { message } of skipped) expect(message).toMatch(/Linux/)
  expect(cells['default/threads/twice'].notices.join()).toMatch(/No stacks were taken.*Deadlocks were not looked for/)
  expect(cells['default/threads/twice'].workers[0].binaries[0]).toBe(windowsPath(join(cwd, 'crashes.node')))
  expect((await json(['report', '.isomatrix\\runs\\latest'], cwd)).result.folder).toBe(result.folder)
})

test.concurrent('npm start builds a clone, and runs the js layer', async () => {
  const flags = ['--workload', 'loop', '--mode', 'serial,threads,fork,spawn', ...SMALL, '--reporter', 'json']
  const { exitCode, stdout, stderr } = await windows.npm(['start', '--silent', '--', ...flags], windows.clone())
  expect(exitCode, stderr).toBe(0)
  const cells = JSON.parse(stdout).cells.filter(({ backend }) => backend === 'js')
  expect(cells.map(({ outcome }) => outcome)).toEqual(['passed', 'passed', 'passed', 'passed'])
})

test.concurrent('crashes have their names, and meet expectations of signals', async () => {
  const workloads = {
    segfault: calling('segfault'),
    overflow: calling('overflowStack'),
    abort: calling('abortNow'),
    'node-abort': 'module.exports = () => process.abort()',
    exit: 'module.exports = () => process.exit(3)',
  }
  const expectations = [
    { workload: 'segfault', outcome: 'crashed', signal: 'SIGSEGV' },
    { workload: 'overflow', outcome: 'crashed', signal: 'SIGABRT' },
    { workload: 'abort', outcome: 'crashed', signal: 'SIGABRT' },
  ]
  const cwd = app({
    ...Object.fromEntries(Object.entries(workloads).map(([name, source]) => [`${name}.cjs`, source])),
    'isomatrix.config.json': JSON.stringify({ workloads: ['.\\*.cjs'], expect: expectations }),
  })
  const { cells } = await json(['run', '--mode', 'serial,fork', '--no-compare', ...SMALL], cwd)
  for (const mode of ['serial', 'fork']) {
    const endings = Object.keys(workloads).map((name) => cells[`default/${mode}/${name}`])
    expect(endings.map(({ outcome, signal, ok }) => [outcome, signal, ok])).toEqual([
      ['crashed', 'ACCESS_VIOLATION', true],
      ['crashed', 'STACK_OVERFLOW', false],
      ['crashed', 'ABORT', true],
      ['crashed', 'ABORT', false],
      ['exited', null, false],
    ])
  }
})

test.concurrent('a TypeScript workload runs, with its own environment and source positions', async () => {
  const cwd = app({
    'lib/plain.mjs': 'export const two = 2',
    'typed.ts': `import { two } from './lib/plain.mjs'
      export default (): never => { throw new Error(\`\${two} \${process.env.PATH} \${require('node:os').tmpdir()}\`) }`,
    'isomatrix.config.json': '{ "backends": { "own": { "env": { "path": "mine" } } } }',
  })
  const { cells } = await json(['run', 'typed.ts', '--mode', 'threads', '--no-compare', ...SMALL], cwd)
  expect(cells['own/threads/typed'].message).toMatch(/^Error: 2 mine .*isomatrix-\w+\\tmp/)
  expect(cells['own/threads/typed'].faults[0].detail).toContain(`${windowsPath(join(cwd, 'typed.ts'))}:2`)
})

const ENDINGS = ['timeout', 'killed runner', 'killed exec']

test.concurrent.for(ENDINGS)('no process of a tree outlives a %s', async (ending) => {
  const cwd = app({
    'package.json': '{ "scripts": { "test": "node tree.cjs 0" } }',
    'tree.cjs': `const descend = (depth) => {
        require('node:fs').writeFileSync('pid' + depth, String(process.pid))
        if (depth < 2) require('node:child_process').spawn(process.execPath, [__filename, depth + 1], { stdio: 'ignore' })
        return new Promise(() => setInterval(() => {}, 1000))
      }
      const never = descend(require.main === module ? Number(process.argv[2]) : 0)
      // The call, and with it the idle timeout, starts only when the driver has seen the whole tree.
      while (!require('node:fs').existsSync('seen')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200)
      module.exports = () => never`,
    // Only a Windows program can ask after these processes, and only until Wine is stopped.
    'driver.mjs': `import { spawn } from 'node:child_process'
      import { existsSync, readFileSync, writeFileSync } from 'node:fs'
      import { setTimeout as sleep } from 'node:timers/promises'
      const [cli, ending] = process.argv.slice(2)
      const flags = ['--mode', 'serial', '--no-compare', '--timeout', '1h', '--idle-timeout', ending === 'timeout' ? '1s' : '1h']
      const words = ending === 'killed exec' ? ['exec', '--', 'npm', 'test'] : ['run', 'tree.cjs', ...flags]
      const runner = spawn(process.execPath, [cli, ...words], { stdio: ['ignore', 2, 2], env: { ...process.env, ISOMATRIX_VIEW: 'off' } })
      const exited = new Promise((resolve) => runner.on('exit', resolve))
      while (!(existsSync('pid2') && readFileSync('pid2').length > 0) && runner.exitCode === null) await sleep(200)
      const lives = (depth) => { try { return process.kill(Number(readFileSync('pid' + depth, 'utf8')), 0) } catch { return false } }
      const living = () => [0, 1, 2].filter(lives).length
      const before = living()
      writeFileSync('seen', '')
      if (ending !== 'timeout') runner.kill('SIGKILL')
      await exited
      for (let tries = 0; tries < 300 && living() > 0; tries++) await sleep(200)
      console.log(before, living())`,
  })
  const { stdout, stderr } = await windows.node(['driver.mjs', windows.cli, ending], cwd)
  expect(stdout.trim(), stderr).toBe('3 0')
  if (ending === 'timeout') expect(stderr).toContain('timed-out')
})

test.concurrent('check finds a crash in a folder, where no link can be made', async () => {
  const cwd = app({
    'package.json': '{ "name": "own", "version": "1.0.0", "main": "crashes.node" }',
    'calls.cjs': `const addon = require('./crashes.node')
      module.exports = () => (require('node:worker_threads').isMainThread ? addon.twice(1) : addon.segfault())`,
  })
  const flags = ['--mode', 'serial,threads', '--repeat', '1', ...SMALL]
  const { exitCode, cells } = await json(['check', '.', 'calls.cjs', ...flags], cwd)
  expect([exitCode, cells['default/threads/load'].outcome, cells['default/threads/calls'].signal]).toEqual([
    1,
    'passed',
    'ACCESS_VIOLATION',
  ])
})

test.concurrent('scan finds and loads an installed addon', async () => {
  const { exitCode, result } = await json(['scan', '--mode', 'threads', '--repeat', '1'], app())
  expect(result.cells.map(({ id, outcome }) => [id, outcome])).toContainEqual(['crashes/threads/load', 'passed'])
  expect(exitCode).toBe(0)
})

test.concurrent('exec passes words through a .cmd file as they are, and names a crash behind npm', async () => {
  const cwd = app({
    'package.json': '{ "scripts": { "test": "node crash.cjs" } }',
    'crash.cjs': "require('crashes').segfault()",
    'echo.cjs': "require('node:fs').writeFileSync('words.json', JSON.stringify(process.argv.slice(2)))",
    'node_modules/.bin/words.cmd': '@node "%~dp0\\..\\..\\echo.cjs" %*\r\n',
  })
  const words = ['a b', 'x & echo hit > injected', '(1|2)', 'C:\\end\\']
  const echoed = await windows.isomatrix(['exec', '--', 'words', ...words], cwd)
  expect(echoed.exitCode, echoed.stderr).toBe(0)
  expect([JSON.parse(readFileSync(join(cwd, 'words.json'), 'utf8')), existsSync(join(cwd, 'injected'))]).toEqual([
    words,
    false,
  ])
  expect(await windows.isomatrix(['exec', '--', 'npm', 'test'], cwd)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/ACCESS_VIOLATION/),
  })
})
