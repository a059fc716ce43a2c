// The file that `check --record` writes and `--expect` reads.
import { accessSync, constants, existsSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { readJsonFile } from '../host/json-file.js'
import { messageOf, UsageError } from '../model/errors.js'
import { FAULT_ORDER, type FaultOutcome } from '../model/outcome.js'

const FORMAT_VERSION = 2

/** A file of format 1 does not say what it covers. These are the modes that existed when such files were written. */
// biome-ignore format: a list of words
const FORMAT_1_MODES = [
  'serial', 'threads', 'fork', 'spawn', 'os-fork', 'forkserver', 'fork-after-parallel', 'random', 'main-first',
  'sequential', 'terminate', 'exit-busy', 'worker-throw', 'reevaluate',
]

/** One kind of fault that a cell may show without failing the check. */
export interface KnownFault {
  cell: string
  outcome: FaultOutcome
  signal?: string
  /** Set apart, since such a fault must not excuse a like one that is more easily met. */
  condition?: 'stopped-while-loading'
  reason?: string
}

export interface KnownFaults {
  target: string
  /** What was run to find the faults. Null workloads are whichever the check is given. */
  covers: { modes: string[]; workloads: string[] | null }
  faults: KnownFault[]
}

export async function faultSchema() {
  const { z } = await import('zod')
  return z.strictObject({
    cell: z.string(),
    outcome: z.enum(FAULT_ORDER).exclude(['harness-error']),
    signal: z.string().optional(),
    condition: z.literal('stopped-while-loading').optional(),
    reason: z.string().optional(),
  })
}

export async function readKnownFaults(file: string, flag: string): Promise<KnownFaults> {
  const { z } = await import('zod')
  const fault = await faultSchema()
  const format1 = z.strictObject({ target: z.string(), faults: z.array(fault) })
  const format2 = format1.extend({
    formatVersion: z.literal(FORMAT_VERSION),
    covers: z.strictObject({ modes: z.array(z.string()), workloads: z.array(z.string()) }),
  })
  const refuse = (why: string) =>
    new UsageError(`Cannot use ${file}, given in ${flag}: ${why}. It must be a file written by check --record.`)
  let json: unknown
  try {
    json = readJsonFile(file)
  } catch (error) {
    throw refuse(messageOf(error).replace(/\.$/, ''))
  }
  const { formatVersion } = Object(json)
  if (formatVersion > FORMAT_VERSION)
    throw new UsageError(`Cannot use ${file}, given in ${flag}: a newer isomatrix wrote it. Update isomatrix.`)
  const { data, error } = (formatVersion === undefined ? format1 : format2).safeParse(json)
  if (data) return { covers: { modes: FORMAT_1_MODES, workloads: null }, ...data }
  throw refuse(`${error.issues[0]?.message} at "${error.issues[0]?.path.join('.')}"`)
}

/** Refuses, before any trial runs, a path that cannot be written or holds something else than recorded faults. */
export async function checkRecordable(file: string): Promise<void> {
  if (existsSync(file)) await readKnownFaults(file, '--record')
  checkWritable(file)
}

export function checkWritable(file: string): void {
  const folder = dirname(resolve(file))
  try {
    accessSync(folder, constants.W_OK)
    if (!statSync(folder).isDirectory()) throw new Error(`${folder} is not a folder`)
  } catch (error) {
    throw new UsageError(`Cannot write ${file}, given in --record: ${messageOf(error)}. Choose another path.`)
  }
}

/** One fault a line, sorted, so that a change shows as a small diff. */
export function faultLines(faults: KnownFault[]): string[] {
  const keyOf = ({ cell, outcome, signal, condition }: KnownFault) => `${cell} ${outcome} ${signal} ${condition}`
  const unique = new Map(faults.map((fault) => [keyOf(fault), fault]))
  return [...unique.keys()].sort().map((key) => JSON.stringify(unique.get(key)))
}

/** Gives the number of faults written. */
export function writeKnownFaults(file: string, { target, covers, faults }: KnownFaults): number {
  const lines = faultLines(faults).map((line) => `\n    ${line}`)
  const names = (list: string[] | null) => JSON.stringify([...new Set(list)].sort())
  const text = `{
  "formatVersion": ${FORMAT_VERSION},
  "target": ${JSON.stringify(target)},
  "covers": {
    "modes": ${names(covers.modes)},
    "workloads": ${names(covers.workloads)}
  },
  "faults": [${lines.join(',')}
  ]
}
`
  const partial = `${file}.${process.pid}.partial`
  writeFileSync(partial, text)
  renameSync(partial, file)
  return lines.length
}
