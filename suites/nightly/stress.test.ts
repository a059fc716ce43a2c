// `exec --stress` brings out the latent faults of published addons, and passes real, healthy suites.
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { fetchNode, NODE_MAJORS } from '../../scripts/lib/node-versions.mjs'
import { installSuite, REAL_SUITES } from '../../scripts/lib/real-suites.mjs'
import { tryFixes } from '../e2e/exec/fix-cases.js'
import { execStressed, JEST, vitestIn } from '../e2e/exec/stress.js'
import { projectWith } from '../support/addon-project.js'
import { project, ROOT } from '../support/cli.js'

async function installed(dependencies, files) {
  const cwd = project({ 'package.json': JSON.stringify({ name: 'app', dependencies }), ...files })
  await execa('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd })
  for (const name of ['vitest', 'jest']) symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name))
  return cwd
}

describe('a bcrypt.hash that nobody awaits', () => {
  const auditing = () =>
    installed(
      { bcrypt: '6.0.0' },
      {
        'src/audit.mjs': "import bcrypt from 'bcrypt'\nexport function audit(text) {\n  bcrypt.hash(text, 4)\n}",
        'test/audit.test.mjs': "import { audit } from '../src/audit.mjs'\ntest('audits', () => audit('x'))",
      },
    )
  const THE_CALL = {
    testFile: 'test/audit.test.mjs',
    callSite: { file: 'src/audit.mjs', line: 3 },
    culprit: { package: 'bcrypt' },
    unawaited: { name: 'hash' },
  }

  test.for(['forks', 'vmForks'])('is named under %s', async (pool) => {
    const { exitCode, findings } = await execStressed(await auditing(), vitestIn(pool))
    expect(findings).toMatchObject([{ ...THE_CALL, fails: false, cause: { code: 'unawaited-call' } }])
    expect(exitCode).toBe(0)
  })

  test('crashes 19 runs of 20 under threads', async () => {
    const { exitCode, findings } = await execStressed(await auditing(), vitestIn('threads'), ['--repeat', '20'])
    expect(findings).toMatchObject([{ ...THE_CALL, outcome: 'crashed', fails: true }])
    expect(findings[0].count).toBeGreaterThanOrEqual(19)
    expect(exitCode).toBe(1)
  })
})

describe('one encode of a canvas that nobody keeps', () => {
  const drawing = (version) =>
    installed(
      { '@napi-rs/canvas': version },
      {
        'draw.js': `exports.draw = () => {
          const canvas = require('@napi-rs/canvas').createCanvas(600, 600)
          canvas.getContext('2d').fillRect(20, 20, 300, 300)
          return canvas.encode('png')
        }`,
        'draw.test.js': `const check = globalThis.test ?? require('node:test')
          check('draws', async () => {
            const png = await require('./draw.js').draw()
            require('node:assert').equal(png.toString('latin1', 1, 4), 'PNG')
          })`,
      },
    )

  test.for([
    ['Vitest', vitestIn('forks')],
    ['Jest', JEST],
    ['node:test', ['node', '--test']],
  ])('fails under %s with 1.0.5, and passes with 1.0.6', async ([, command]) => {
    const faulty = await execStressed(await drawing('1.0.5'), command, ['--repeat', '2'])
    expect(faulty.findings).toMatchObject([
      {
        ...{ count: 2, culprit: { package: '@napi-rs/canvas' }, cause: { code: 'collected-while-in-use' } },
        ...{ testFile: 'draw.test.js', callSite: { file: 'draw.js', line: 4 } },
      },
    ])
    const fixed = await execStressed(await drawing('1.0.6'), command, ['--repeat', '2'])
    expect(fixed.findings).toEqual([])
    expect([faulty.exitCode, fixed.exitCode]).toEqual([1, 0])
  })

  test('gets its fix from --try-fixes, in few runs', async () => {
    const app = { cwd: await drawing('1.0.5'), env: { VITEST: '' } }
    const { finding } = await tryFixes(app, ['node', '--test'], ['--stress'])
    expect(finding.fixSearch.rate).toEqual({ failed: 5, of: 5 })
    expect(finding.fixes[0]).toMatchObject({ kind: 'upgrade', confirmed: true, tried: { failed: 0, of: 6 } })
    expect(finding.fixes[0].lines).toEqual([expect.stringContaining('@napi-rs/canvas@1.0.6')])
  })
})

test.for(NODE_MAJORS)('a broken rule of Node-API has its line on Node %s', async (major) => {
  const cwd = projectWith('misuse', { 'a.js': "\nrequire('kit').deletedReference()" })
  const { findings } = await execStressed(cwd, [await fetchNode(major), 'a.js'])
  expect(findings).toMatchObject([{ fails: true, callSite: { file: 'a.js', line: 2 } }])
})

test.for(REAL_SUITES)('the suite of $name passes five times running, under $runner', async (suite) => {
  const cwd = installSuite(suite)
  // bcrypt's longest tests miss their 5 s on a busy machine, with or without stress. The benchmark keeps that limit.
  const command = ['env', 'TEST_TIMEOUT_SECONDS=60', 'node', ...suite.args]
  const { exitCode, findings, stderr } = await execStressed(cwd, command, ['--repeat', '5'])
  expect(findings, stderr).toEqual([])
  expect(stderr).toContain('passed. 0 of 5 failed so far.')
  expect(stderr).toMatch(new RegExp(`Under stress: .*${suite.addon}`))
  expect(exitCode).toBe(0)
})

describe('a correct program computes the same', () => {
  const FILES = {
    'double.js': `const { twice } = require('fast')
      exports.double = (number) => new Promise((resolve) => twice(number, resolve))
      exports.later = (number) => new Promise((resolve) => setTimeout(resolve, 60_000)).then(() => exports.double(number))
      exports.unused = () => 0`,
    'double.test.js': `const { double, later } = require('./double.js')
      const clock = globalThis.vi ?? jest
      it('with fake timers', async () => {
        clock.useFakeTimers()
        const result = later(2)
        clock.advanceTimersByTime(60_000)
        expect([await result, clock.getTimerCount()]).toEqual([4, 0])
        clock.useRealTimers()
      })
      it('with a context that follows its promises', async () => {
        const storage = new (require('node:async_hooks').AsyncLocalStorage)()
        const inContext = (number) => storage.run(number, async () => [await double(number), storage.getStore()])
        expect(await Promise.all([1, 2].map(inContext))).toEqual([[2, 1], [4, 2]])
      })`,
  }
  const COVERED = ['--coverage', '--coverage.reporter=json-summary', '--coverage.include=double.js']

  test.for([
    ...['forks', 'threads', 'vmThreads'].map((pool) => [`Vitest ${pool}`, [...vitestIn(pool), ...COVERED]]),
    ['Jest', [...JEST, '--coverage', '--coverageProvider=v8', '--coverageReporters=json-summary']],
  ])('under %s, and has the same coverage', async ([, [program, ...args]]) => {
    const cwd = projectWith('throws-in-completion', FILES)
    const coverage = () => JSON.parse(readFileSync(join(cwd, 'coverage/coverage-summary.json'), 'utf8')).total
    const { exitCode, findings, stderr } = await execStressed(cwd, [program, ...args])
    expect([exitCode, findings], stderr).toEqual([0, []])
    const stressed = coverage()
    await execa(program, args, { cwd, env: { VITEST: '' } })
    expect(stressed).toEqual(coverage())
    expect(stressed.functions.covered).toBeGreaterThan(0)
  })
})
