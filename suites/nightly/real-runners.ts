// Runs a workload in the real Vitest, Jest and piscina.
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { fixtureText } from '../e2e/check/support.js'
import { cleanEnv, project, ROOT } from '../support/cli.js'

const installed = (path) => join(ROOT, 'node_modules', path)
const vitest = (pool) => [installed('vitest/vitest.mjs'), 'run', '--config', 'vitest.config.mjs', `--pool=${pool}`]
const jest = (...flags) => [installed('jest/bin/jest.js'), '--config', 'jest.config.json', ...flags]

/** Node's arguments for each way to run a use. */
export const RUNNERS = {
  // Some faults strike only in a thread that loads after all earlier ones have gone.
  'vitest-threads': { threads: vitest('threads'), 'one thread at a time': [...vitest('threads'), '--maxWorkers=1'] },
  'vitest-forks': { forks: vitest('forks') },
  // And some only in the second context of a process. With one worker, Vitest runs all its files in one context, so
  // the three files get two workers.
  'vitest-vm': { vmForks: vitest('vmForks'), 'a reused process': [...vitest('vmForks'), '--maxWorkers=2'] },
  // A memory limit keeps Jest from running in band when it knows that the tests are quick.
  jest: { 'in band': jest('--runInBand'), workers: jest('--maxWorkers=2', '--workerIdleMemoryLimit=4GB') },
  'worker-pool': { piscina: ['pool.cjs', installed('piscina')] },
}

const BODY = "test('uses the package', () => require('../use.cjs')(), 20_000)\n"
const REQUIRE = "import { createRequire } from 'node:module'\nconst require = createRequire(import.meta.url)\n"
const threeFiles = (folder, extension, text) =>
  Object.fromEntries([1, 2, 3].map((number) => [`${folder}/${number}.test.${extension}`, text]))

/** A project with three test files for each runner, whose packages are those in `nodeModules`. */
export function runnersProject(workload, nodeModules, onFinished) {
  const cwd = project(
    {
      'workload.cjs': workload,
      'use.cjs': fixtureText('real-runners/use.cjs'),
      'pool.cjs': fixtureText('real-runners/pool.cjs'),
      'vitest.config.mjs':
        "export default { cacheDir: 'tmp', test: { globals: true, maxWorkers: 3, include: ['vitest/*.mjs'] } }",
      'jest.config.json': JSON.stringify({ roots: ['jest'], transform: {}, cacheDirectory: 'tmp' }),
      ...threeFiles('vitest', 'mjs', REQUIRE + BODY),
      ...threeFiles('jest', 'js', BODY),
    },
    onFinished,
  )
  symlinkSync(nodeModules, join(cwd, 'node_modules'))
  mkdirSync(join(cwd, 'tmp'))
  return cwd
}

/** What went wrong in one run, or null if it passed. */
export async function failureOf(cwd, args, variables) {
  const env = Object.entries(cleanEnv({ ...variables, TMPDIR: join(cwd, 'tmp'), NO_COLOR: '1' }))
  const running = execa(process.execPath, args, {
    cwd,
    env: Object.fromEntries(env.filter(([name]) => !name.startsWith('VITEST'))),
    extendEnv: false,
    all: true,
    reject: false,
    detached: true,
  })
  // The whole group, since a runner's workers would outlive it.
  const timer = setTimeout(() => process.kill(-running.pid, 'SIGKILL'), 45_000)
  const { failed, signal, exitCode, all } = await running
  clearTimeout(timer)
  return failed ? `${signal ?? `exit code ${exitCode}`}\n${all.slice(-1500)}` : null
}
