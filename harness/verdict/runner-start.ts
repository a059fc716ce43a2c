// How the test runner behind a thread was started, which decides the config that it reads.
import type { RunnerStart, TestRunner } from '../model/trial.js'
import type { CommandThread } from './command-threads.js'

const THREADS_FLAG = /(?<=^| )(--pool[= ](threads|vmThreads)|--worker-?threads(=true)?)(?= |$)(?! false)/i

/** The nearest process, from the thread's own upwards, that is this runner's command. */
export function startOf(runner: TestRunner, { pid }: CommandThread, threads: CommandThread[]): RunnerStart | undefined {
  const mains = new Map(threads.filter(({ threadId }) => threadId === 0).map((main) => [main.pid, main]))
  const line = new Set([mains.get(pid)])
  for (const main of line) if (main) line.add(mains.get(main.parent))
  const { folder, words = [] } = [...line].find((main) => main?.start?.runner === runner)?.start ?? {}
  if (folder === undefined) return undefined
  const value = (...flags: string[]): string | undefined => {
    const index = words.findIndex((word) => flags.includes(word.split('=')[0] as string))
    return index < 0 ? undefined : (/=(.*)/.exec(words[index] as string)?.[1] ?? words[index + 1])
  }
  // Mocha and AVA have other meanings for the short flags.
  const config = runner === 'vitest' || runner === 'jest' ? value('--config', '-c') : value('--config')
  const root = runner === 'vitest' ? value('--root', '-r') : undefined
  const threadsFlag = THREADS_FLAG.exec(words.join(' '))?.[0]
  // Jest also takes a whole config as text.
  return {
    folder,
    ...(config && !config.startsWith('{') && { config }),
    ...(root && { root }),
    ...(threadsFlag && { threadsFlag }),
  }
}
