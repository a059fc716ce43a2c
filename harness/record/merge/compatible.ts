import { isDeepStrictEqual } from 'node:util'
import type { Cell } from '../../model/cell.js'
import type { ResolvedConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { someOf } from '../../model/quantities.js'
import type { RecordHeader } from '../layout.js'
import type { RunRecord } from '../read.js'

/** A shard's record, and the path that the user gave for it. */
export interface Shard extends RunRecord {
  path: string
  part: NonNullable<RecordHeader['shard']>
}

const NAMES_SHOWN = 5

/** The records as shards, in order. Refuses them unless they are each shard of one run, once. */
export function checkShards(records: (RunRecord & { path: string })[]): Shard[] {
  const shards = records.map((record) => {
    const part = record.header.shard
    return part ? { ...record, part } : refuse(`${record.path} is not a shard. Name only runs made with --shard.`)
  })
  checkAlike(shards)
  checkNumbers(shards)
  checkSplit(shards)
  return shards.sort((a, b) => a.part.index - b.part.index)
}

export function nameOf({ part, path }: Shard): string {
  return `shard ${part.index}/${part.count} (${path})`
}

/** What a shard was given. A scan shares out whole packages, since it knows their cells only once it has loaded them. */
export function shareOf(part: Shard['part'], cell: Cell): string {
  return part.byBackend ? cell.backend.name : cell.id
}

function checkAlike(shards: Shard[]): void {
  const firsts = new Map<string, { shard: Shard; value: unknown }>()
  for (const shard of shards) {
    for (const [what, value] of factsOf(shard)) {
      const first = firsts.get(what) ?? { shard, value }
      firsts.set(what, first)
      if (isDeepStrictEqual(value, first.value)) continue
      refuse(
        `${nameOf(shard)} does not match ${nameOf(first.shard)} in ${what}: ${contrast(value, first.value)}. ` +
          'Run every shard with the same code, config and flags.',
      )
    }
  }
}

/** What must be the same in all shards that know it. Paths may differ between machines, so none is among them. */
function factsOf({ part, header, result }: Shard): [string, unknown][] {
  const config = (header.config ?? {}) as Partial<ResolvedConfig>
  const { versions, gitCommit, checksums } = result.provenance ?? header.provenance
  const facts: [string, unknown][] = [
    ['the number of shards', part.count],
    ['the seed', header.seed],
    ['the version of isomatrix', versions.isomatrix],
    ['the git commit', gitCommit ?? undefined],
    [part.byBackend ? 'the packages' : 'the cells', part.allIds.toSorted()],
    ['the runtimes', config.runtimes?.map(({ label }) => label).sort()],
    ['--workers', config.workers],
    ['--iterations', config.iterations],
    ['--repeat', config.repeat],
    ['--duration', header.durationMs],
    ['--no-skips', header.noSkips],
    ['--sanitizer', config.sanitizer],
    ['the limits', config.limits],
    ['the expectations', config.expect],
    ['--for and --strict', part.scope],
  ]
  for (const { name, layer, threadUnsafe, forkUnsafe, loads, neverLoads } of config.backends ?? []) {
    facts.push([`the backend ${name}`, { layer, threadUnsafe, forkUnsafe }])
    const rules = [loads, neverLoads].map((packages = []) => packages.map((one) => one.name))
    facts.push([`what the backend ${name} loads and never loads`, rules])
  }
  for (const { name, file, compare, tolerance } of part.byBackend ? [] : header.cells.map(({ workload }) => workload)) {
    facts.push([`the checksum of the workload ${name}`, checksums[file]])
    facts.push([`how the workload ${name} is compared`, { compare, tolerance }])
  }
  for (const { name, argv } of config.commands ?? []) facts.push([`the command ${name}`, JSON.stringify(argv)])
  return facts.filter(([, value]) => value !== undefined)
}

function contrast(value: unknown, other: unknown): string {
  if (Array.isArray(value) && Array.isArray(other) && [...value, ...other].every((item) => typeof item === 'string')) {
    const [ours, theirs] = [new Set(value), new Set(other)]
    const extra = value.filter((item) => !theirs.has(item))
    const lacking = other.filter((item) => !ours.has(item))
    return extra.length > 0 ? `it alone has ${someOf(extra, NAMES_SHOWN)}` : `it lacks ${someOf(lacking, NAMES_SHOWN)}`
  }
  return `${JSON.stringify(value)} against ${JSON.stringify(other)}`
}

function checkNumbers(shards: Shard[]): void {
  const count = shards[0]?.part.count ?? 0
  const missing: string[] = []
  for (let index = 1; index <= count; index++) {
    const paths = shards.filter(({ part }) => part.index === index).map(({ path }) => path)
    if (paths.length === 0) missing.push(`${index}/${count}`)
    if (paths.length > 1)
      refuse(`shard ${index}/${count} is repeated, in ${paths.join(' and ')}. Name each shard once.`)
  }
  if (missing.length === 1) refuse(`shard ${missing} is missing. Name its run folder too.`)
  if (missing.length > 1) refuse(`shards ${missing.join(', ')} are missing. Name their run folders too.`)
}

function checkSplit(shards: Shard[]): void {
  const fix = 'The shards were split differently: give them all the same --timings, or none.'
  const owners = new Map<string, Shard>()
  for (const shard of shards) {
    for (const id of new Set(shard.header.cells.map((cell) => shareOf(shard.part, cell)))) {
      const owner = owners.get(id)
      if (owner) refuse(`the cell ${id} is in both ${nameOf(owner)} and ${nameOf(shard)}. ${fix}`)
      owners.set(id, shard)
    }
  }
  const orphans = shards[0]?.part.allIds.filter((id) => !owners.has(id)) ?? []
  // The shards of a scan agree on the packages, and so on the split. Some of its backends have no cells.
  if (shards[0]?.part.byBackend) return
  if (orphans.length > 0) refuse(`no shard has ${someOf(orphans, NAMES_SHOWN)}. ${fix}`)
}

function refuse(why: string): never {
  throw new UsageError(`Cannot merge: ${why}`)
}
