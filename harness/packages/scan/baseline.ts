// The file that `scan --record` writes and `--expect` reads: known faults as `check` has them, by package.
import { existsSync, renameSync, writeFileSync } from 'node:fs'
import type { FaultLog } from '../../diagnose/fault-log.js'
import { readJsonFile } from '../../host/json-file.js'
import type { Cell } from '../../model/cell.js'
import { messageOf, UsageError } from '../../model/errors.js'
import { counted } from '../../model/quantities.js'
import type { RunResult } from '../../model/result.js'
import { faultsSeen, withExpectations } from '../known-faults.js'
import { checkWritable, faultLines, faultSchema, type KnownFault } from '../known-faults-file.js'
import type { Subject } from './subjects.js'

const FORMAT = 'isomatrix-scan'
const FORMAT_VERSION = 1

export interface Baseline {
  file: string
  modes: string[]
  /** By a subject's key. A fault's cell is `mode/workload`. */
  packages: Map<string, { workloads: string[]; faults: KnownFault[] }>
  /** The names of packages that clash. */
  clashes: string[][]
}

export async function readBaseline(file: string, flag: string): Promise<Baseline> {
  const { z } = await import('zod')
  const names = z.array(z.string())
  const schema = z.strictObject({
    format: z.literal(FORMAT),
    formatVersion: z.literal(FORMAT_VERSION),
    modes: names,
    packages: z.record(z.string(), z.strictObject({ workloads: names, faults: z.array(await faultSchema()) })),
    clashes: z.array(names),
  })
  const refuse = (why: string) =>
    new UsageError(`Cannot use ${file}, given in ${flag}: ${why}. It must be a file written by scan --record.`)
  let json: unknown
  try {
    json = readJsonFile(file)
  } catch (error) {
    throw refuse(messageOf(error).replace(/\.$/, ''))
  }
  if (Object(json).format === FORMAT && Object(json).formatVersion > FORMAT_VERSION)
    throw new UsageError(`Cannot use ${file}, given in ${flag}: a newer isomatrix wrote it. Update isomatrix.`)
  const { data, error } = schema.safeParse(json)
  if (data) return { ...data, file, packages: new Map(Object.entries(data.packages)) }
  throw refuse(`${error.issues[0]?.message} at "${error.issues[0]?.path.join('.')}"`)
}

/** Refuses, before any trial runs, a path that cannot be written or holds something else than a baseline. */
export async function checkRecordable(file: string): Promise<void> {
  if (existsSync(file)) await readBaseline(file, '--record')
  checkWritable(file)
}

/** The entry of this very version, or else all that is known of the package, so that it lasts through an upgrade. */
function entryOf(baseline: Baseline | null, { name, version }: Subject) {
  const exact = baseline?.packages.get(`${name}@${version}`)
  const entries = [...(baseline?.packages ?? [])].flatMap(([key, entry]) =>
    key === name || key.startsWith(`${name}@`) ? [entry] : [],
  )
  if (exact !== undefined || entries.length === 0) return exact
  return { workloads: entries.flatMap((entry) => entry.workloads), faults: entries.flatMap((entry) => entry.faults) }
}

/** A package that the baseline lacks is new to the project, so all its faults are new. */
export function withBaseline(cell: Cell, subject: Subject, baseline: Baseline | null): Cell {
  const entry = entryOf(baseline, subject)
  if (baseline === null || entry === undefined) return cell
  const faults = entry.faults.map((fault) => ({ ...fault, cell: `${subject.backend}/${fault.cell}` }))
  const covers = { modes: baseline.modes, workloads: entry.workloads }
  return withExpectations(cell, { file: baseline.file, target: subject.name, covers, faults })
}

/** Writes the faults seen, and those expected of packages that are still there. Gives a notice. */
export function writeBaseline(
  file: string,
  result: RunResult,
  { subjects, expected, log }: { subjects: Subject[]; expected: Baseline | null; log: FaultLog },
): string {
  if (!result.complete || ![0, 1].includes(result.exitCode)) return `${file} was not written: the run did not finish.`
  const broken = result.scan?.find(({ brokenWorkload }) => brokenWorkload)
  if (broken)
    return `${file} was not written: the workload "${broken.brokenWorkload}" for ${broken.target} cannot be loaded. Fix it, and record again.`
  const names = (list: string[]) => JSON.stringify([...new Set(list)].sort())
  let count = 0
  const entries = [...new Map(subjects.map((subject) => [subject.key, subject]))].map(([key, subject]) => {
    const backends = subjects.filter((other) => other.key === key).map(({ backend }) => backend)
    const cells = result.cells.filter(({ backend }) => backends.includes(backend))
    const before = entryOf(expected, subject)
    const seen = faultsSeen(cells, log).map((fault) => ({ ...fault, cell: fault.cell.replace(/^[^/]*\//, '') }))
    const lines = faultLines([...seen, ...(before?.faults ?? [])])
    count += lines.length
    const workloads = names([...cells.map(({ workload }) => workload), ...(before?.workloads ?? [])])
    const faults = lines.length > 0 ? `${lines.map((line) => `\n      ${line}`).join(',')}\n    ` : ''
    return `\n    ${JSON.stringify(key)}: { "workloads": ${workloads}, "faults": [${faults}] }`
  })
  const found = (result.clashes ?? []).map(({ packages }) => packages.map(({ target }) => target))
  const clashes = new Set([...found, ...(expected?.clashes ?? [])].map((clash) => JSON.stringify(clash.toSorted())))
  const text = `{
  "format": "${FORMAT}",
  "formatVersion": ${FORMAT_VERSION},
  "modes": ${names([...result.cells.map(({ mode }) => mode), ...(expected?.modes ?? [])])},
  "packages": {${entries.join(',')}
  },
  "clashes": [${[...clashes].sort().join(', ')}]
}
`
  const partial = `${file}.${process.pid}.partial`
  writeFileSync(partial, text)
  renameSync(partial, file)
  return `Recorded ${counted(count + clashes.size, 'fault')}. With --expect ${file}, only new ones fail.`
}
