import { accessSync, constants, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { readText } from '../host/json-file.js'
import { orElse } from '../host/or-else.js'
import { isCode } from '../installed/folders.js'
import { HarnessError, messageOf, UsageError } from '../model/errors.js'
import type { RunListener } from '../model/events.js'
import type { RunResult } from '../model/result.js'

export interface Reporter {
  /** The whole report. `stream` is where it will be printed, or null if it goes to a file. */
  render(result: RunResult, stream: NodeJS.WriteStream | null): string
  /** Sees every event, before anything is rendered. */
  listen?: RunListener
}

const STARTED =
  'Written when the run started: it is still going, or was killed. "isomatrix report" reads its run folder.'
const NOT_STARTED =
  'No cell has run: the command is still preparing, or ended before its first cell. Its output says why.'
const CANNOT_LOAD = "No cell has run, because of a fault while loading. The command's output describes it."

/** The files that hold a report of this command's run. */
const written = new Set<string>()
const earlierReports = new Map<string, Buffer>()

/** Sends a reporter's text to a file, or to `stream` if there is none. */
export function reportTo(
  file: string | null,
  { render, listen }: Reporter,
  stream: NodeJS.WriteStream = process.stdout,
): RunListener {
  return (event) => {
    listen?.(event)
    if (event.type === 'run-end') {
      if (file === null) stream.write(render(event.result, stream))
      else write(file, render(event.result, null))
    } else if (event.type === 'run-start' && file !== null && canRewrite(file)) {
      const { seed, startedAt, folder, cells } = event
      const unfinished = cells.map((cell) => cell.id)
      write(file, render(unfinishedRun({ seed, startedAt, folder, unfinished, notices: [STARTED] }), null))
    } else return
    if (file !== null) written.add(file)
  }
}

/** If the command fails or is killed before its run starts, CI must not find the green report of an earlier run here. */
export function writeNotStarted(file: string, { render }: Reporter, exitCode = 4): void {
  // `/dev/stdout` may lead to a file that is no report, such as a log.
  if (written.has(file) || /^\/(dev\/(std|fd\/)|proc\/)/.test(file) || !canRewrite(file) || isInput(file)) return
  if (!earlierReports.has(file) && existsSync(file)) earlierReports.set(file, readFileSync(file))
  write(file, render(unfinishedRun({ exitCode, notices: [exitCode === 1 ? CANNOT_LOAD : NOT_STARTED] }), null))
}

/** What a file held until `writeNotStarted` replaced it. `--timings` may name the report that the run will write. */
export function earlierReport(file: string): string | undefined {
  return earlierReports.get(file)?.toString()
}

/** Writes a finished report to a file, or to stdout if there is none. */
export function deliver(file: string | null, text: string): void {
  if (file === null) process.stdout.write(text)
  else write(file, text)
}

/** Refuses a file that could not be written, before the run and without touching it. */
export function assertWritable(file: string, spec: string): void {
  let nearest = file
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest)
  const refusal = (why: string) =>
    new UsageError(`Cannot write --reporter ${spec}: ${nearest} ${why}. Name another file.`)
  const isFolder = statSync(nearest).isDirectory()
  if (nearest === file && isFolder) throw refusal('is a folder')
  if (isInput(file)) throw refusal('is a file of your project, and no report')
  if (nearest !== file && !isFolder) throw refusal('is not a folder')
  try {
    accessSync(nearest, constants.W_OK)
  } catch {
    throw refusal('is not writable')
  }
}

function write(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text)
  } catch (error) {
    throw new HarnessError(`Cannot write the report ${file}: ${messageOf(error)}`, { cause: error })
  }
}

/** Code, a manifest, a config or known faults. Only a slip gives a report the name of one that exists. */
function isInput(file: string): boolean {
  if (!existsSync(file) || !statSync(file).isFile()) return false
  if (isCode(file) || /^(package(-lock)?|isomatrix\.config)\.json$/.test(basename(file))) return true
  return file.endsWith('.json') && /^[^{]*\{\s*"formatVersion": *\d+,\s*"faults"/.test(orElse('', () => readText(file)))
}

/** A pipe or a device would get both versions of the report. */
function canRewrite(file: string): boolean {
  return !existsSync(file) || statSync(file).isFile()
}

function unfinishedRun(known: Partial<RunResult>): RunResult {
  return {
    formatVersion: 1,
    ok: false,
    complete: false,
    seed: 0,
    startedAt: new Date().toISOString(),
    durationMs: 0,
    exitCode: 4,
    folder: null,
    findings: [],
    cells: [],
    unfinished: [],
    notices: [],
    provenance: null,
    check: null,
    ...known,
  }
}
