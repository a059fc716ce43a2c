// The file that `--record` writes and `--expect` reads, for `check`, `scan` and `exec` alike.
import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { readJsonFile, readText } from '../host/json-file.js'
import type { Cell } from '../model/cell.js'
import { messageOf, UsageError } from '../model/errors.js'
import type { Finding } from '../model/finding.js'
import { type KnownFault, NEEDS } from '../model/finding.js'
import { MODES } from '../model/modes.js'
import { FAULT_ORDER } from '../model/outcome.js'
import { counted } from '../model/quantities.js'
import type { RunResult } from '../model/result.js'
import { factsIn } from '../verdict/facts.js'
import { isSameFault } from '../verdict/signature.js'
import { knownFaultsText } from './known-faults-text.js'
import { marksAgree, marksOf } from './marks.js'
import { migrateKnownFaults } from './migrate-known-faults.js'
import { createMask } from './secrets/mask.js'
import { writeAtomically } from './write-atomically.js'

const FORMAT_VERSION = 3

export interface KnownFaults {
  faults: KnownFault[]
  /** The names of packages that fail when they are loaded together. */
  clashes: string[][]
}

export interface KnownFaultFiles {
  expectFile: string | undefined
  recordFile: string | undefined
}

/** What `--expect` gives. It also refuses, before any trial runs, a `--record` that would fail or destroy something. */
export async function openKnownFaults({ expectFile, recordFile }: KnownFaultFiles): Promise<KnownFaults | null> {
  const expected = expectFile === undefined ? null : await readKnownFaults(expectFile, '--expect')
  if (recordFile === undefined) return expected
  if (existsSync(recordFile)) await readKnownFaults(recordFile, '--record')
  const folder = dirname(resolve(recordFile))
  try {
    accessSync(folder, constants.W_OK)
    if (!statSync(folder).isDirectory()) throw new Error(`${folder} is not a folder`)
  } catch (error) {
    throw new UsageError(`Cannot write ${recordFile}, given in --record: ${messageOf(error)}. Choose another path.`)
  }
  return expected
}

export async function readKnownFaults(file: string, flag: string): Promise<KnownFaults> {
  const { z } = await import('zod')
  const optional = z.string().optional()
  const was = z.strictObject({
    cell: z.string(),
    outcome: z.enum(FAULT_ORDER).exclude(['harness-error']),
    signal: optional,
  })
  const fault = z
    .strictObject({
      // One that was copied from a web page may have no-break spaces.
      signature: z
        .string()
        .trim()
        .overwrite((text) => text.replaceAll('\u00a0', ' '))
        .optional(),
      package: optional,
      needs: z.enum(NEEDS).default('nothing'),
      cause: optional,
      calledAs: optional,
      endedBy: optional,
      was: was.optional(),
    })
    .refine(({ signature, was }) => signature ?? was, 'A fault needs a "signature"')
  const schema = z.strictObject({
    formatVersion: z.literal(FORMAT_VERSION),
    faults: z.array(fault),
    clashes: z.array(z.array(z.string())).default([]),
  })
  const refuse = (why: string) => new UsageError(`Cannot use ${file}, given in ${flag}: ${why}`)
  const notOurs = (why: string) => refuse(`${why}. It must be a file written by --record.`)
  let json: unknown
  try {
    json = readJsonFile(file)
  } catch (error) {
    throw notOurs(messageOf(error).replace(/\.$/, ''))
  }
  if (Object(json).formatVersion > FORMAT_VERSION) throw refuse('a newer isomatrix wrote it. Update isomatrix.')
  const { data, error } = schema.safeParse(migrateKnownFaults(json, file))
  if (data) return data
  throw notOurs(`${error.issues[0]?.message} at "${error.issues[0]?.path.join('.')}"`)
}

/** Gives a cell the faults that are known of the package that it tests. A command may meet those of any package. */
export function withKnownFaults(cell: Cell, expected: KnownFaults | null, name?: string): Cell {
  if (expected === null) return cell
  const known = expected.faults.filter((fault) => name === undefined || (fault.package ?? name) === name)
  return { ...cell, known }
}

/** Writes the faults that were seen, and those of `--expect` that may still occur. Says so in a notice. */
export function recordKnownFaults(
  result: RunResult,
  { recordFile }: KnownFaultFiles,
  expected: KnownFaults | null,
  packageOf: (cellId: string) => string | undefined = () => undefined,
): RunResult {
  if (recordFile === undefined) return result
  const notice = (text: string): RunResult => ({ ...result, notices: [...result.notices, text] })
  if (!result.complete || result.exitCode > 1) return notice(`${recordFile} was not written: the run did not finish.`)
  const seen = result.findings
    .filter(({ outcome }) => outcome !== null)
    .flatMap((finding) =>
      [...new Set(finding.cells.map(packageOf))].flatMap((name) => entriesFor(finding, name, result)),
    )
  if (seen.length === 0 && result.cells.some(({ mode, outcome }) => MODES[mode].runsCommand && outcome === 'exited'))
    return notice(`${recordFile} was not written: the command failed by itself, so its tests may not have run.`)
  // An entry gives way to what this run saw of the same fault, unless that was harder to meet.
  const supersedes = (one: KnownFault, old: KnownFault): boolean =>
    one.package === old.package &&
    isSameFault(one.signature ?? '', old.signature ?? '') &&
    (one.signature === old.signature || marksAgree(old, [one])) &&
    NEEDS.indexOf(one.needs) <= NEEDS.indexOf(old.needs)
  const kept = (expected?.faults ?? []).filter((old) => !seen.some((one) => supersedes(one, old)))
  const faults = [...kept, ...seen.filter((one) => !kept.some((old) => supersedes(old, one)))]
  const clashes = [
    ...(result.clashes ?? []).map(({ packages }) => packages.map(({ target }) => target).sort()),
    ...(expected?.clashes ?? []),
  ]
  const lists = createMask().output({ faults, ...(clashes.length > 0 && { clashes }) })
  // A link stays a link, and a private file stays private.
  const file = existsSync(recordFile) ? realpathSync(recordFile) : recordFile
  const mode = statSync(file, { throwIfNoEntry: false })?.mode
  writeAtomically(file, knownFaultsText(FORMAT_VERSION, lists, mode === undefined ? '' : readText(file)), { mode })
  return notice(`Recorded ${counted(faults.length, 'fault')}. With --expect ${recordFile}, only new ones fail.`)
}

function entriesFor(finding: Finding, name: string | undefined, { cells }: RunResult): KnownFault[] {
  const { signature, symptoms, needs, cause, example } = finding
  const lead = cells.find(({ id }) => id === finding.cells[0])
  const shown = lead ? factsIn({ ...example, main: null, workers: [] }, lead.mode) : []
  return [signature, ...symptoms].map((one) => {
    const facts = shown.find(({ fault }) => fault.signature === one)
    return { signature: one, package: name, needs, cause: cause?.code, ...(facts && marksOf(facts)) }
  })
}
