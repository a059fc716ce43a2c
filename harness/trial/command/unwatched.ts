// Names the processes of a command that loaded an addon where the harness's preloads did not run.
import { basename } from 'node:path'
import type { Cell } from '../../model/cell.js'
import type { ProcessFacts } from '../../verdict/process-facts.js'
import { heapRecords } from '../instruments/heap.js'
import { instrumentsOf } from '../instruments/table.js'
import { watcherRecords } from '../instruments/watcher.js'

const UNTRACED =
  "Node-API's rules were not checked in any process that lost NODE_OPTIONS, and such a process would go unseen: this machine does not let isomatrix trace processes."

export function unwatchedNotices(cell: Cell, seen: ProcessFacts, folder: string, hasNotes: boolean): string[] {
  const checksRules = instrumentsOf(cell).includes('napi')
  if (checksRules && !seen.traced) return [UNTRACED]
  const checked = new Set(watcherRecords(folder, 'installed').map(({ pid }) => pid))
  const isGuarded = instrumentsOf(cell).includes('heap')
  const guarded = new Set(isGuarded ? heapRecords(folder).map(({ pid }) => pid) : [])
  const noted = new Set(seen.threads.map(({ pid }) => pid))
  const notices = seen.addonUsers.flatMap(({ pid, program, script, files }) => {
    const name = script === null ? program : `${program} ${script}`
    const what = `\`${name}\` loaded ${files.map((file) => basename(file)).join(', ')} unwatched`
    if (isGuarded && !guarded.has(pid))
      return `${what}: its memory was not checked${checksRules ? ', nor were its calls' : ''}.`
    if (checksRules && !checked.has(pid)) return `${what}: Node-API's rules were not checked in it.`
    return hasNotes && !noted.has(pid) ? `${what}: a crash would be seen, but a report would say less about it.` : []
  })
  return [...new Set(notices)]
}
