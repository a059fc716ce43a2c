import { availableParallelism } from 'node:os'
import { UsageError } from '../model/errors.js'
import type { OnFork } from './layers/layer.js'
import { LAYER_NAMES, LAYERS, type LayerName } from './layers/table.js'

export interface LayerSettings {
  /** The value of `ISOMATRIX_LAYER`. */
  wanted: string
  /** The layers that satisfy it, best first. */
  candidates: LayerName[]
  threads: number
  onFork: OnFork
}

const MAX_THREADS = 1024

const WORDS: Record<string, (layer: { threadSafe: boolean; forkSafe: boolean }) => boolean> = {
  auto: () => true,
  threadsafe: (layer) => layer.threadSafe,
  forksafe: (layer) => layer.forkSafe,
  safe: (layer) => layer.threadSafe && layer.forkSafe,
}

/** Reads and checks the variables that shape the reference kernels. An empty one counts as unset. */
export function settingsFrom(env: NodeJS.ProcessEnv): LayerSettings {
  const wanted = choice(env, 'ISOMATRIX_LAYER', [...Object.keys(WORDS), ...LAYER_NAMES])
  const onFork = choice<OnFork>(env, 'ISOMATRIX_ON_FORK', ['abort', 'throw'])
  return {
    wanted,
    candidates: priority(env).filter((name) => name === wanted || WORDS[wanted]?.(LAYERS[name])),
    threads: threadCount(env),
    onFork: choice(env, 'ISOMATRIX_FORK_GUARD', ['on', 'off']) === 'off' ? 'ignore' : onFork,
  }
}

/** The first choice is the default. */
function choice<Word extends string>(env: NodeJS.ProcessEnv, variable: string, choices: Word[]): Word {
  const value = env[variable]?.trim().toLowerCase() || choices[0]
  const found = choices.find((word) => word === value)
  if (found !== undefined) return found
  throw new UsageError(`Unknown value "${env[variable]}" in ${variable}. Set it to one of: ${choices.join(', ')}.`)
}

function priority(env: NodeJS.ProcessEnv): LayerName[] {
  const words = env.ISOMATRIX_LAYER_PRIORITY?.match(/[^\s,]+/g) ?? []
  const first = words.map((word) => {
    const name = LAYER_NAMES.find((known) => known === word.toLowerCase())
    if (name !== undefined) return name
    throw new UsageError(
      `Unknown layer "${word}" in ISOMATRIX_LAYER_PRIORITY. List some of these, best first: ${LAYER_NAMES.join(', ')}.`,
    )
  })
  return [...new Set([...first, ...LAYER_NAMES])]
}

function threadCount(env: NodeJS.ProcessEnv): number {
  const text = env.ISOMATRIX_NUM_THREADS?.trim()
  if (!text) return Math.min(availableParallelism(), MAX_THREADS)
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_THREADS) return Number(text)
  throw new UsageError(
    `Bad value "${text}" in ISOMATRIX_NUM_THREADS. Set it to a whole number from 1 to ${MAX_THREADS}.`,
  )
}
