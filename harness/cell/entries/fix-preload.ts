// Loaded through NODE_OPTIONS, only in the runs of `exec --try-fixes` that need it.
import { ENDED_BY_PACKAGE, FIX_VARIABLE, type FixSetup } from '../command/fix.js'

const { swapped, stackSizeMb }: FixSetup = JSON.parse(process.env[FIX_VARIABLE] ?? '{}')

if (swapped) process.on('exit', (code) => code === 0 && isEndedBy(swapped) && failExit())
if (stackSizeMb) enlargeStacks(stackSizeMb)

function failExit(): void {
  process.exitCode = ENDED_BY_PACKAGE
}

/** A package's own program, or its own worker, may end itself. */
function isEndedBy(folder: string): boolean {
  const { existsSync, realpathSync } = require('node:fs')
  const main = process.argv[1] ?? ''
  if (existsSync(main) && realpathSync(main).startsWith(folder)) return false
  const frames = String(new Error().stack).split('\n')
  const caller = frames[frames.findIndex((frame) => frame.includes('process.exit ')) + 1] ?? ''
  return [folder, require('node:url').pathToFileURL(folder).href].some((spelling) => caller.includes(spelling))
}

function enlargeStacks(megabytes: number): void {
  const threads = require('node:worker_threads')
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [file, options], target) {
      const resourceLimits = { ...options?.resourceLimits, stackSizeMb: megabytes }
      return Reflect.construct(Worker, [file, { ...options, resourceLimits }], target)
    },
  })
  require('node:module').syncBuiltinESMExports()
}
