// The config's `commands`, and a backend's `loads` and `neverLoads`.
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { matrixOf } from '../../../../harness/api/matrix-of.js'
import { runMatrix } from '../../../../harness/index.js'
import { resolveConfig } from '../../../../harness/plan/config/resolve.js'
import { partOf } from '../../../../harness/plan/shards.js'
import { fixture, project } from '../../../support/cli.js'
import { verdictsOf } from './support.js'

describe('the cells of commands', () => {
  const config = { workloads: ['w.mjs'], commands: { unit: ['true'] }, modes: ['fork'], backends: { a: {}, b: {} } }
  const baseDir = () => project({ 'w.mjs': 'export default () => 1' })
  const ids = async (overrides, env = {}, changes = {}) => {
    const resolved = await resolveConfig({ ...config, ...changes }, { baseDir: baseDir(), overrides, env })
    return partOf(resolved).cells.map(({ id }) => id)
  }

  test('are there whatever modes says, and are selected like any other', async () => {
    expect(await ids({})).toEqual(['a/fork/w', 'a/command/unit', 'b/fork/w', 'b/command/unit'])
    expect(await ids({ mode: ['Command'] }, { ISOMATRIX_BACKEND: 'b' })).toEqual(['b/command/unit'])
    expect(await ids({ mode: ['serial'] })).toEqual(['a/serial/w', 'b/serial/w'])
    expect(await ids({ workload: ['unit'] })).toEqual(['a/command/unit', 'b/command/unit'])
    expect(await ids({ workloads: [fixture('healthy/healthy.cjs')] })).toEqual(['a/fork/healthy', 'b/fork/healthy'])
    await expect(ids({ mode: ['fork'], workload: ['unit'] })).rejects.toThrow('No cell is selected')
  })

  test('need no workloads, and are spread over shards', async () => {
    const shards = await Promise.all(['1/2', '2/2'].map((shard) => ids({ shard }, {}, { workloads: undefined })))
    expect(shards.sort()).toEqual([['a/command/unit'], ['b/command/unit']])
  })

  test.each([
    [{ commands: { unit: 'mocha test/' } }, 'Give a list of a program and its arguments'],
    [{ commands: { unit: [] } }, 'not empty'],
    [{ commands: { unit: [''] } }, "a program's name first"],
    [{ commands: { W: ['true'] } }, 'Duplicate command name'],
    [{ backends: { js: { neverLoads: ['adon'] } } }, 'Unknown package "adon"'],
    [{ backends: { js: { loads: ['a'], neverLoads: ['a'] } } }, 'Keep one'],
  ])('%j is refused', async (changes, message) => {
    await expect(matrixOf({ ...config, ...changes }, baseDir())).rejects.toThrow(message)
  })
})

test("a command gets its backend's name and variables, its expectation and the kill timeout", async () => {
  const backends = { js: { env: { CODE: '3' } } }
  const commands = { exits: ['sh', '-c', 'echo $ISOMATRIX_BACKEND; exit $CODE'] }
  const expectation = { mode: 'command', workload: 'exits', outcome: 'exited', exitCode: 3 }
  const { cells } = await runMatrix({ backends, commands, expect: [expectation] }, { baseDir: project() })
  expect(cells).toMatchObject([{ id: 'js/command/exits', ok: true, outcome: 'exited', stdout: 'js\n' }])
  const late = await runMatrix({ commands: { waits: ['sleep', '600'] }, timeout: 300 }, { baseDir: project() })
  expect(late.cells).toMatchObject([{ ok: false, outcome: 'timed-out' }])
})

describe('loads and neverLoads', () => {
  /** `wrapper` needs `addon`, whose binary is in a package for the platform. The project has a binary of its own. */
  async function verdicts(config, binary = 'data-race-fixed') {
    const baseDir = project({
      'package.json': '{ "name": "own" }',
      'node_modules/wrapper/package.json': '{ "name": "wrapper", "dependencies": { "addon": "1" } }',
      'node_modules/wrapper/index.js': "try { if (!process.env.OFF) require('@addon/linux-x64/a.node') } catch {}",
      'node_modules/addon/package.json': '{ "name": "addon", "optionalDependencies": { "@addon/linux-x64": "1" } }',
      'node_modules/@addon/linux-x64/package.json': '{ "name": "@addon/linux-x64" }',
      'w.cjs': "require('wrapper')\nmodule.exports = () => {}",
      'child.cjs': `module.exports = () => void require('node:child_process').execFileSync(process.execPath, ['w.cjs'], { cwd: __dirname, env: {} })`,
    })
    copyFileSync(fixture(`build/${binary}.node`), join(baseDir, 'node_modules/@addon/linux-x64/a.node'))
    copyFileSync(fixture('build/data-race-fixed.node'), join(baseDir, 'own.node'))
    return verdictsOf(await runMatrix({ workers: 1, iterations: 1, compare: false, ...config }, { baseDir }))
  }
  const wrongLayer = (text) => expect.stringMatching(new RegExp(`^wrong-layer: .*${text}`))

  test('assert the layer in a sweep', async () => {
    const backends = { missing: { loads: ['wrapper'], env: { OFF: '1' } }, present: { neverLoads: ['wrapper'] } }
    expect(await verdicts({ backends, workloads: ['w.cjs'], modes: ['stop-sweep'] })).toEqual({
      'missing/stop-sweep/w': wrongLayer('wrapper'),
      'present/stop-sweep/w': wrongLayer('wrapper'),
    })
  })

  test('assert the layer of a command', async () => {
    const backends = {
      native: { loads: ['wrapper', 'addon'], neverLoads: ['own'] },
      js: { neverLoads: ['wrapper'], env: { OFF: '1' } },
      missing: { loads: ['wrapper'], env: { OFF: '1' } },
      present: { neverLoads: ['wrapper'] },
    }
    expect(await verdicts({ backends, commands: { c: ['node', 'w.cjs'] } })).toEqual({
      'native/command/c': 'passed',
      'js/command/c': 'passed',
      'missing/command/c': wrongLayer('loaded no binary of wrapper'),
      'present/command/c': wrongLayer('loaded a.node of wrapper'),
    })
  })

  test('a load is never passed for being unseen', async () => {
    const commands = {
      options: ['sh', '-c', 'node -e 0; NODE_OPTIONS= node -r ./own.node -e 0'],
      cleared: ['env', '-i', process.execPath, '-r', './own.node', '-e', '0'],
      none: ['true'],
    }
    expect(await verdicts({ backends: { js: { neverLoads: ['own'] } }, commands })).toEqual({
      'js/command/options': wrongLayer('loaded own.node of own'),
      'js/command/cleared': wrongLayer('loaded own.node of own'),
      'js/command/none': wrongLayer('could not be seen'),
    })
  })

  test("assert the layer of each worker, and of a workload's children", async () => {
    const backends = { native: { loads: ['addon'] }, js: { neverLoads: ['addon'] } }
    const config = { backends, workloads: ['w.cjs', 'child.cjs'], modes: ['main-first'] }
    expect(await verdicts(config, 'not-context-aware')).toEqual({
      'native/main-first/w': wrongLayer('Worker 0 loaded no binary of addon.*self-register'),
      'native/main-first/child': 'passed',
      'js/main-first/w': wrongLayer('loaded a.node'),
      'js/main-first/child': wrongLayer('loaded a.node'),
    })
  })
})
