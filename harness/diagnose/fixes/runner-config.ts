// Changes to a test runner's config that get a suite running again, in the form that its version takes.
import { existsSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { findPackage } from '../../installed/find-package.js'
import { folderHolding } from '../../installed/folders.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import type { Scene, TestRunner } from '../../model/trial.js'

/** `processes` leaves worker threads, `recycle` restarts workers that grow, and `leave-out` skips the test file. */
export type Measure = 'processes' | 'recycle' | 'leave-out'

interface Setting {
  major: number
  test: NonNullable<Scene['test']>
  /** The test file, from the folder of its package. */
  file: string
}

interface RunnerConfig {
  /** The config files that it looks for. */
  files: string[]
  lines: Partial<Record<Measure, (setting: Setting) => string | null>>
}

const scripts = (name: string): string[] => ['js', 'ts', 'mjs', 'mts', 'cjs', 'cts'].map((type) => `${name}.${type}`)
const quoted = JSON.stringify
const asPattern = (text: string): string => text.replace(/[^\w/-]/g, '\\$&')
const asGlob = (text: string): string => text.replace(/[*?()[\]{}!]/g, '\\$&')

const CONFIGS: Record<TestRunner, RunnerConfig> = {
  vitest: {
    files: [...scripts('vitest.config'), ...scripts('vite.config')],
    lines: {
      processes: ({ major, test }) =>
        major === 0 ? 'test: { threads: false },' : `test: { pool: '${test.inContext ? 'vmForks' : 'forks'}' },`,
      recycle: ({ major, test }) => {
        if (!test.inContext || major === 0) return null
        const pool = test.inThread ? 'vmThreads' : 'vmForks'
        return `test: { ${major >= 4 ? "vmMemoryLimit: '1GB'" : `poolOptions: { ${pool}: { memoryLimit: '1GB' } }`} },`
      },
      'leave-out': ({ file }) => `test: { exclude: ['**/node_modules/**', ${quoted(asGlob(file))}] },`,
    },
  },
  jest: {
    files: [...scripts('jest.config'), 'jest.config.json'],
    lines: {
      processes: () => '"workerThreads": false,',
      recycle: ({ major }) => (major >= 29 ? '"workerIdleMemoryLimit": "1GB",' : null),
      'leave-out': ({ file }) => `"testPathIgnorePatterns": ["/node_modules/", ${quoted(`/${asPattern(file)}$`)}],`,
    },
  },
  mocha: {
    files: ['json', 'jsonc', 'js', 'cjs', 'yaml', 'yml'].map((type) => `.mocharc.${type}`),
    lines: { 'leave-out': ({ file }) => `"ignore": [${quoted(asGlob(file))}]` },
  },
  'node:test': { files: [], lines: {} },
}

const PURPOSES: Record<Measure, string> = {
  processes: 'Run tests in child processes, not in worker threads',
  recycle: 'Have workers restarted before their heap fills',
  'leave-out': 'To run the other tests meanwhile, leave this file out',
}

/** Null if the runner has no such setting. */
export function configFor(
  measure: Measure,
  { folder, test }: Scene,
  testFile: string,
): { text: string; lines: string[]; file: string } | null {
  if (test === null) return null
  const { files, lines } = CONFIGS[test.runner]
  const path = resolve(folder, testFile)
  const root = folderHolding('package.json', dirname(path)) ?? folder
  const installed = findPackage(test.runner, root)
  const major = Number.parseInt((installed && manifestOrEmpty(installed).version) ?? '', 10)
  const line = lines[measure]?.({ major, test, file: relative(root, path).split(sep).join('/') })
  if (!line) return null
  const config = files.map((name) => join(root, name)).find((file) => existsSync(file))
  const hasKey = Object.hasOwn(manifestOrEmpty(root), test.runner)
  if (config !== undefined || hasKey) {
    const place = config
      ? relative(folder, config)
      : `"${test.runner}" of ${relative(folder, join(root, 'package.json'))}`
    return {
      text: `${PURPOSES[measure]}. In ${place}`,
      lines: [line],
      file: relative(folder, config ?? join(root, 'package.json')),
    }
  }
  const [name, whole] =
    test.runner === 'vitest'
      ? ['vitest.config.mjs', `export default { ${line.replace(/,$/, '')} }`]
      : [files.find((file) => file.endsWith('.json')) as string, `{ ${line.replace(/,$/, '')} }`]
  const file = relative(folder, join(root, name))
  return { text: `${PURPOSES[measure]}. In a new file ${file}`, lines: [whole], file }
}
