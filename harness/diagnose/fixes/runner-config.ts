// Changes to a test runner's config that get a suite running again, in the form that its version takes.
import { existsSync } from 'node:fs'
import { basename, dirname, relative, resolve, sep } from 'node:path'
import { findPackage } from '../../installed/find-package.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import type { StruckProcess, TestRunner } from '../../model/trial.js'
import { configFileOf } from './config-file.js'

/** `processes` leaves worker threads, `recycle` restarts workers that grow, and `leave-out` skips the test file. */
export type Measure = 'processes' | 'recycle' | 'leave-out'

interface RunnerFacts {
  major: number
  test: NonNullable<StruckProcess['test']>
  /** The test file, from the folder where the config's patterns start. */
  file: string
}

const quoted = JSON.stringify
const asPattern = (text: string): string => text.replace(/[^\w/-]/g, '\\$&')
const asGlob = (text: string): string => text.replace(/[*?()[\]{}!]/g, '\\$&')
const forks = ({ inContext }: RunnerFacts['test']): string => (inContext ? 'vmForks' : 'forks')

/** A list replaces the runner's default, so each has that default too. AVA keeps its own if a list only excludes. */
const LINES: Record<TestRunner, Partial<Record<Measure, (setting: RunnerFacts) => string | null>>> = {
  vitest: {
    processes: ({ major, test }) => (major === 0 ? 'test: { threads: false },' : `test: { pool: '${forks(test)}' },`),
    recycle: ({ major, test }) => {
      if (!test.inContext || major === 0) return null
      const pool = test.inThread ? 'vmThreads' : 'vmForks'
      return `test: { ${major >= 4 ? "vmMemoryLimit: '1GB'" : `poolOptions: { ${pool}: { memoryLimit: '1GB' } }`} },`
    },
    'leave-out': ({ file }) => `test: { exclude: [...configDefaults.exclude, ${quoted(asGlob(file))}] },`,
  },
  jest: {
    processes: () => '"workerThreads": false,',
    recycle: ({ major }) => (major >= 29 ? '"workerIdleMemoryLimit": "1GB",' : null),
    'leave-out': ({ file }) => `"testPathIgnorePatterns": ["/node_modules/", ${quoted(`/${asPattern(file)}$`)}],`,
  },
  mocha: { 'leave-out': ({ file }) => `"ignore": [${quoted(asGlob(file))}],` },
  ava: {
    processes: () => '"workerThreads": false,',
    'leave-out': ({ file }) => `"files": [${quoted(`!${asGlob(file)}`)}],`,
  },
  'node:test': {},
}

const PURPOSES: Record<Measure, string> = {
  processes: 'Run tests in child processes, not in worker threads',
  recycle: 'Have workers restarted before their heap fills',
  'leave-out': 'As a last resort, leave this file out, so that the other tests run',
}

/** A flag that asks for threads outranks any config. Null if the runner was given none. */
export function flagForProcesses({ test }: StruckProcess): { text: string; lines: string[] } | null {
  if (!test?.start?.threadsFlag) return null
  const flag =
    test.runner === 'vitest'
      ? `--pool=${forks(test)}`
      : `--no-${test.runner === 'ava' ? 'worker-threads' : 'workerThreads'}`
  return {
    text: `${PURPOSES.processes}. In the command or its script, replace ${test.start.threadsFlag} with`,
    lines: [flag],
  }
}

/** Null if the runner has no such setting. `file` is the config, from the command's folder. */
export function configFor(
  measure: Measure,
  { folder, test }: StruckProcess,
  testFile: string,
): { text: string; lines: string[]; file: string } | null {
  if (test === null) return null
  const { runner, start = { folder } } = test
  const path = resolve(folder, testFile)
  const installed = findPackage(runner, start.folder) ?? findPackage(runner, dirname(path))
  const major = Number.parseInt((installed && manifestOrEmpty(installed).version) ?? '', 10)
  const isPerProject = measure === 'leave-out' || (runner === 'vitest' && measure === 'processes')
  const config = configFileOf(runner, { start, major, testFile: path, isPerProject })
  const line =
    config && LINES[runner][measure]?.({ major, test, file: relative(config.root, path).split(sep).join('/') })
  if (!config || !line) return null

  const file = relative(folder, config.path)
  const imports = line.includes('configDefaults') ? ["import { configDefaults } from 'vitest/config'"] : []
  const bare = line.replace(/,$/, '')
  if (!existsSync(config.path)) {
    const whole = file.endsWith('.json') ? `{ ${bare} }` : `export default { ${bare} }`
    return { text: `${PURPOSES[measure]}. In a new file ${file}`, lines: [...imports, whole], file }
  }
  const place =
    basename(file) === 'package.json' ? `"${runner}" of ${file}` : `${config.inProject ? 'its project in ' : ''}${file}`
  const keep = measure === 'leave-out' ? ' Keep what its list already has.' : ''
  return {
    text: `${PURPOSES[measure]}.${keep} In ${place}`,
    lines: [...imports, /\.ya?ml$/.test(file) ? bare : line],
    file,
  }
}
