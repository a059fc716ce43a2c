// Shows whether a workload can go on after a call of it was stopped, by putting back the files that one call removed.
import type { ResourceUse } from '../../model/probe.js'
import type { WorkloadContext } from '../../model/workload.js'
import type { Call } from './hooks.js'
import type { FileListener } from './resources.js'
import { note, orders } from './state.js'

// Taken before they are followed.
const { lstatSync, mkdirSync, mkdtempSync, readFileSync, rmdirSync, unlinkSync, writeFileSync } =
  process.getBuiltinModule('node:fs')
const { now } = Date

/** A call that keeps coming back to a file for this long is waiting for it to go. */
const WAIT = { ms: 2000, looks: 5 }
const MAX_BYTES = 2 ** 20

interface Leftover {
  /** Where the workload made it. */
  use: ResourceUse
  /** Null for a folder. */
  content: Buffer | null
}

const made = new Map<string, ResourceUse>()
const removed = new Map<string, Leftover>()
const left = new Map<string, Leftover>()
const tried = new Set<string>()
let met: { use: ResourceUse; since: number; looks: number } | null = null

export const onFile: FileListener = (path, use) => {
  const leftover = left.get(path)
  if (use?.action === 'removes') {
    if (!left.delete(path)) remember(path)
    else met = null
  } else if (leftover) {
    met ??= { use: leftover.use, since: now(), looks: 0 }
    if (++met.looks < WAIT.looks || now() - met.since < WAIT.ms) return
    note({ type: 'blocked', use: met.use })
    process.exit(0)
  } else if (use && !made.has(path)) made.set(path, use)
}

/** A file in `ctx.tmpDir` that only one worker uses is in nobody's way once that worker has stopped. */
function remember(path: string): void {
  const use = made.get(path)
  if (!use || tried.has(JSON.stringify(use.place)) || (use.scope === 'ctx' && !orders.shared?.includes(use.name)))
    return
  const stats = lstatSync(path, { throwIfNoEntry: false })
  if (stats?.isDirectory()) removed.set(path, { use, content: null })
  else if (stats?.isFile() && stats.size <= MAX_BYTES) removed.set(path, { use, content: readFileSync(path) })
}

function putBack(): Leftover[] {
  const back = [...removed].filter(([path, { content }]) =>
    succeeds(() => (content ? writeFileSync(path, content, { flag: 'wx' }) : mkdirSync(path))),
  )
  removed.clear()
  for (const [path, leftover] of back) {
    left.set(path, leftover)
    tried.add(JSON.stringify(leftover.use.place))
  }
  return back.map(([, leftover]) => leftover)
}

function succeeds(step: () => unknown): boolean {
  try {
    step()
    return true
  } catch {
    return false
  }
}

export function withLeftovers(call: Call): Call {
  process.on('exit', () => {
    for (const [path, { content }] of left) succeeds(() => (content ? unlinkSync(path) : rmdirSync(path)))
  })
  async function attempt(context: WorkloadContext): Promise<unknown> {
    met = null
    try {
      return await call(context)
    } catch (error) {
      if (met !== null) note({ type: 'blocked', use: Object(met).use })
      throw error
    }
  }
  return async (given) => {
    const context = given as WorkloadContext
    const value = await attempt(context)
    // Outside `ctx.tmpDir`, a later worker with the same inputs meets the file too.
    if (putBack().some(({ use }) => use.scope !== 'ctx'))
      await attempt(Object.assign(context, { tmpDir: mkdtempSync(`${context.tmpDir}/next-`) }))
    return value
  }
}
