// The uses by which a scan judges a project: how its tests and its own code really run.
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { globSync } from 'tinyglobby'
import { isOwnCode } from '../../installed/folders.js'
import { type ProjectRunner, runnersOf, type TestPool } from '../../installed/runners.js'
import type { Cell } from '../../model/cell.js'
import { type ProjectUses, USE_IDS, type UseId } from '../../model/uses.js'
import { canCountAgainst } from '../../verdict/effect-on-use.js'
import type { ProjectTree } from '../discover/project-tree.js'

const OF_VITEST: Record<TestPool, UseId[]> = {
  threads: ['vitest-threads'],
  forks: ['vitest-forks'],
  vmThreads: ['vitest-threads', 'vitest-vm'],
  vmForks: ['vitest-vm'],
}

/** Packages whose purpose is to run a project's code in worker threads. */
const THREAD_POOLS = [
  '@poolifier/poolifier-web-worker',
  'bree',
  'jest-worker',
  'multithreading',
  'nanothreads',
  'node-worker-threads-pool',
  'piscina',
  'poolifier',
  'synckit',
  'threads',
  'tinypool',
  'web-worker',
  'workerpool',
]
/** A larger file is a bundle or data. */
const MOST_BYTES = 2 ** 20

/** Null if no test runner is found, since nothing is then known of how the project runs. */
export function projectUses(
  { root, packages }: Pick<ProjectTree, 'root' | 'packages'>,
  command: string[] = [],
): ProjectUses | null {
  const own = [...packages.values()].filter(({ folder, parent }) => parent === null || isOwnCode(folder))
  const runners = own.flatMap(({ folder }) => runnersOf(folder, folder === root ? command.join(' ') : ''))
  if (runners.length === 0) return null
  const declared = own.flatMap(({ manifest }) => Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }))
  const threadPool = THREAD_POOLS.find((name) => declared.includes(name)) ?? null
  const startsWorkers = threadPool === null ? fileThatStartsWorkers(root) : null
  const used = [...runners.flatMap(usesOf), ...(threadPool || startsWorkers ? ['worker-pool'] : [])]
  return {
    // Whatever runs its tests, the project's code also runs in a plain process.
    uses: USE_IDS.filter((id) => id === 'child-process' || used.includes(id)),
    runners: [...new Set(runners.map(({ runner }) => runner))],
    threadPool,
    startsWorkers,
  }
}

/** The cell runs all the same, so that the other uses inform. A mode that stands for no use was asked for, and counts. */
export function judgedBy(project: ProjectUses | null, cell: Cell): Cell {
  if (project === null || !cell.excuses || !USE_IDS.some((use) => canCountAgainst(use, cell.mode))) return cell
  return { ...cell, excuses: { ...cell.excuses, outsideUses: project.uses } }
}

function usesOf({ runner, pools }: ProjectRunner): UseId[] {
  if (runner === 'vitest') return pools.flatMap((pool) => OF_VITEST[pool])
  const inThreads = pools.includes('threads') || pools.includes('vmThreads')
  return [...(runner === 'jest' ? (['jest'] as const) : []), ...(inThreads ? (['worker-pool'] as const) : [])]
}

function fileThatStartsWorkers(root: string): string | null {
  const search = { cwd: root, ignore: ['**/node_modules/**', '**/coverage/**'], followSymbolicLinks: false }
  const files = globSync('**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx}', search).sort()
  return files.find((file) => startsWorkers(join(root, file))) ?? null
}

function startsWorkers(file: string): boolean {
  try {
    const text = statSync(file).size > MOST_BYTES ? '' : readFileSync(file, 'utf8')
    return (
      /['"](node:)?worker_threads['"]/.test(text) &&
      /\b(new|extends)\s.*\bWorker\b|\bWorker\s*(as\s|:\s*\w+\s*[,}].*=)/.test(text)
    )
  } catch {
    return false
  }
}
