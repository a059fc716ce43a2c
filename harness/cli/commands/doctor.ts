import { spawn } from 'node:child_process'
import { whyNoWarden, whyUnsupported } from '../../host/binaries.js'
import { whyNoGuardedHeap } from '../../host/guarded-heap.js'
import { whyNoTracing } from '../../host/linux/tracing.js'
import { binaryPlatform } from '../../host/paths.js'
import { findProgram } from '../../host/programs.js'
import { currentRuntime } from '../../host/runtime/adapters.js'
import { SYSTEM } from '../../host/system.js'
import { whyNoWatcher } from '../../host/watcher.js'
import { MODE_NAMES, MODES } from '../../model/modes.js'
import { isForkSafe, LAYER_NAMES, LAYERS, type LayerName, tryLayer } from '../../reference/layers/table.js'
import type { Invocation } from '../invocation.js'

interface Item {
  name: string
  summary: string
  /** Why it is missing and how to get it, or null if it is there. */
  problem: string | null
}

/** Says what this machine can see, and how to get the rest. Finding something missing is not a failure. */
export default async function doctor({ flags }: Invocation): Promise<number> {
  const senses = await sensesHere()
  const unseen = missingIn(senses)
  const answer =
    unseen.length === 0
      ? 'exec, check and scan can see everything here'
      : `exec, check and scan work here, but cannot see everything (${unseen.join(', ')})`
  const extras = flags.all ? extrasHere() : {}
  const sections = { [`${answer}: ${currentRuntime().label} on ${binaryPlatform()}`]: senses, ...extras }
  const items = Object.values(sections).flat()
  const width = Math.max(...items.map(({ name }) => name.length))
  const missing = missingIn(items)
  const total = missing.length === 0 ? 'Nothing is missing.' : `Missing: ${missing.join(', ')}.`
  const paragraphs = [
    ...Object.entries(sections).map(([title, rows]) => [title, ...rows.map((row) => format(row, width))].join('\n')),
    flags.all ? total : 'To see the modes and the reference layers too, add --all.',
  ]
  process.stdout.write(`${paragraphs.join('\n\n')}\n`)
  return 0
}

const missingIn = (items: Item[]): string[] => items.filter(({ problem }) => problem !== null).map(({ name }) => name)

async function sensesHere(): Promise<Item[]> {
  return [
    { name: 'stacks', summary: 'where any process of yours crashed or hangs', problem: await whyNoTracing() },
    { name: 'deadlocks', summary: 'threads that can never wake up', problem: whyNoDeadlocks() },
    { name: 'leftovers', summary: 'processes that are left running in the background', problem: whyNoWarden() },
    { name: 'memory', summary: 'use after free, overflows and leaks, for --stress', problem: whyNoGuardedHeap() },
    { name: 'Node-API', summary: "an addon's misuse of it, and crashes as a worker stops", problem: whyNoWatcher() },
  ]
}

/** It is tried on a child, since a process may always look at itself. */
function whyNoDeadlocks(): string | null {
  const child = spawn(process.execPath, ['-'], { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {})
  const sight = child.pid === undefined ? null : SYSTEM.inspector.sightOf(child.pid, false)
  child.kill()
  if (sight === null) return 'No process could be started to try it on.'
  return sight.waits
    ? null
    : 'That needs Linux on x86-64 or arm64, and a readable /proc/PID/syscall. A deadlock shows only as a timeout.'
}

function extrasHere(): Record<string, Item[]> {
  return {
    Modes: MODE_NAMES.map((name) => ({
      name,
      summary: MODES[name].summary,
      problem: whyUnsupported(name) ?? (MODES[name].checksRules || MODES[name].sweeps ? whyNoWatcher() : null),
    })),
    'Reference layers': LAYER_NAMES.map(layerItem),
    Tools: [
      {
        name: 'cc',
        summary: 'finding the libraries for --sanitizer thread and address',
        problem: findProgram('cc') === null ? 'Install a C compiler, for example with `apt-get install gcc`.' : null,
      },
    ],
  }
}

function layerItem(name: LayerName): Item {
  const { summary, threadSafe, forkSafeVendors } = LAYERS[name]
  const layer = tryLayer(name)
  if (typeof layer === 'string') return { name, summary, problem: layer }
  const vendor = forkSafeVendors ? ` (${layer.vendor()})` : ''
  const safety = `${threadSafe ? '' : 'not '}thread-safe, ${isForkSafe(name, layer) ? '' : 'not '}fork-safe`
  return { name, summary: `${summary}${vendor}; ${safety}`, problem: null }
}

function format({ name, summary, problem }: Item, width: number): string {
  const line = `  ${problem === null ? '✓' : '✗'} ${name.padEnd(width)}  ${summary}`
  return problem === null ? line : `${line}\n      ${problem}`
}
