// Follows `check`'s target into every thread and Node process that a workload starts. NODE_OPTIONS carries it there.
import { WATCH_VARIABLE } from './protocol.js'
import { standInFor } from './redirect.js'

const { appendFileSync } = process.getBuiltinModule('node:fs')
const { fileURLToPath, pathToFileURL } = process.getBuiltinModule('node:url')

export interface TargetWatch {
  /** As a workload's `resolveFrom`. */
  resolveFrom: Record<string, string>
  /** The file that gets a line of JSON for each `Sighting`. Null outside the pre-flight, where nothing is observed. */
  log: string | null
}

/** `redirect` is a request that the cell's own redirection would have missed. */
export type Sighting = { type: 'module' | 'binary'; file: string } | { type: 'redirect' }

export const watch: TargetWatch = JSON.parse(process.env[WATCH_VARIABLE] ?? '{ "resolveFrom": {}, "log": null }')

export function note(sighting: Sighting): void {
  try {
    if (watch.log !== null) appendFileSync(watch.log, `${JSON.stringify(sighting)}\n`)
  } catch {
    // The workload must not fail for it. A load that goes unrecorded counts as not tested.
  }
}

interface ResolveContext {
  parentURL?: string | undefined
  conditions: Iterable<string>
}
type Resolved = { url: string }

/** Node's `resolve` hook. `next` returns a promise if the hook runs on a thread of its own. */
export function resolveImport(
  specifier: string,
  context: ResolveContext,
  next: (specifier: string, context: ResolveContext) => Resolved | Promise<Resolved>,
): Resolved | Promise<Resolved> {
  if (![...context.conditions].includes('import')) return next(specifier, context)
  const standIn = standInFor(specifier, pathOf(context.parentURL) ?? '', watch.resolveFrom)
  if (standIn !== null) note({ type: 'redirect' })
  const resolved = next(specifier, standIn === null ? context : { ...context, parentURL: pathToFileURL(standIn).href })
  return 'then' in resolved ? resolved.then(noteModule) : noteModule(resolved)
}

function noteModule(resolved: Resolved): Resolved {
  const file = pathOf(resolved.url)
  if (file !== null) note({ type: 'module', file })
  return resolved
}

function pathOf(url: string | undefined): string | null {
  return url?.startsWith('file:') ? fileURLToPath(url) : null
}
