import { whyNoWarden } from '../../host/binaries.js'
import { whyUnsupported } from '../../host/capabilities.js'
import { whyNoTracing } from '../../host/linux/tracing.js'
import { binaryPlatform } from '../../host/paths.js'
import { findProgram } from '../../host/programs.js'
import { currentRuntime } from '../../host/runtime/current.js'
import { whyNoWatcher } from '../../host/watcher.js'
import { MODE_NAMES, MODES } from '../../model/modes.js'
import { isForkSafe, LAYER_NAMES, LAYERS, type LayerName, tryLayer } from '../../reference/layers/table.js'

interface Item {
  name: string
  summary: string
  /** Why it is missing and how to get it, or null if it is there. */
  problem: string | null
}

/** Says what this machine can run, and how to get the rest. Finding something missing is not a failure. */
export default async function doctor(): Promise<number> {
  const sections: Record<string, Item[]> = {
    'Reference layers': LAYER_NAMES.map(layerItem),
    Modes: MODE_NAMES.map((name) => ({
      name,
      summary: MODES[name].summary,
      problem: whyUnsupported(name) ?? (MODES[name].checksRules || MODES[name].sweeps ? whyNoWatcher() : null),
    })),
    'Diagnostic tools': [
      { name: 'warden', summary: 'ending processes that leave their group, and source lines', problem: whyNoWarden() },
      { name: 'ptrace', summary: "stacks, and crashes of a workload's children", problem: await whyNoTracing() },
      { name: 'watcher', summary: "checking Node-API's rules, and stop-sweep", problem: whyNoWatcher() },
      {
        name: 'cc',
        summary: 'finding the libraries for --sanitizer',
        problem: findProgram('cc') === null ? 'Install a C compiler, for example with `apt-get install gcc`.' : null,
      },
    ],
  }
  const items = Object.values(sections).flat()
  const width = Math.max(...items.map(({ name }) => name.length))
  const missing = items.filter(({ problem }) => problem !== null).map(({ name }) => name)
  const paragraphs = [
    `${currentRuntime().label} on ${binaryPlatform()}`,
    ...Object.entries(sections).map(([title, rows]) => [title, ...rows.map((row) => format(row, width))].join('\n')),
    missing.length === 0 ? 'Nothing is missing.' : `Missing: ${missing.join(', ')}.`,
  ]
  process.stdout.write(`${paragraphs.join('\n\n')}\n`)
  return 0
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
