import { resolve } from 'node:path'
import { UsageError } from '../model/errors.js'
import type { RunListener } from '../model/events.js'
import { assertWritable, type Reporter, reportTo, writeNotStarted } from './destination.js'
import { waitingLine } from './pretty/progress.js'

const REPORTERS: Record<string, () => Promise<Reporter>> = {
  pretty: async () => (await import('./pretty/index.js')).prettyReporter(),
  json: async () => ({ render: (await import('./json.js')).jsonReport }),
  junit: async () => ({ render: (await import('./junit.js')).junitReport }),
  markdown: async () => ({ render: (await import('./markdown.js')).markdownReport }),
  github: async () => (await import('./github.js')).githubReporter(),
  html: async () => ({ render: (await import('./html/run.js')).runHtml }),
}

export const REPORTER_NAMES: string[] = Object.keys(REPORTERS)

interface ReporterRequest<Entry> {
  spec: string
  entry: Entry
  /** Null for stdout. */
  file: string | null
}

/** Turns values of `--reporter`, such as `junit=out.xml`, into listeners. Files are whole once `run-end` is handled. */
export async function createReporters(specs: string[]): Promise<RunListener[]> {
  const requests = chooseReports(specs, REPORTERS)
  return Promise.all(requests.map(async ({ entry: load, file }) => reportTo(file, await load())))
}

/** The same for `exec`, which leaves stdout to its command and has a briefer `pretty`. */
export async function createExecReporters(specs: string[]): Promise<RunListener[]> {
  const pretty = async (): Promise<Reporter> => (await import('./pretty/exec.js')).execReporter()
  const requests = chooseReports(specs, { ...REPORTERS, pretty })
  const tellOfWaiting: RunListener = (event) => {
    if (event.type === 'waiting') process.stderr.write(waitingLine('isomatrix', event))
  }
  const reports = requests.map(async ({ entry: load, file }) => reportTo(file, await load(), process.stderr))
  const { repeatProgress } = await import('./pretty/repeats.js')
  return [tellOfWaiting, repeatProgress(process.stderr), ...(await Promise.all(reports))]
}

/** Says in each of these report files that no run has started. It never fails: `chooseReports` refuses a bad value. */
export async function markNotStarted(specs: string[], exitCode?: number): Promise<void> {
  await Promise.allSettled(
    specs.map(async (spec) => {
      const { entry: load, file } = parseSpec(spec, REPORTERS)
      if (file !== null) writeNotStarted(file, await load(), exitCode)
    }),
  )
}

/** Looks values of `--reporter` up in a table of reporters. Refuses any that could not be written. */
export function chooseReports<Entry>(specs: string[], table: Record<string, Entry>): ReporterRequest<Entry>[] {
  const requests = specs.map((spec) => parseSpec(spec, table))
  assertDistinct(requests)
  for (const { file, spec } of requests) if (file !== null) assertWritable(file, spec)
  return requests
}

function parseSpec<Entry>(spec: string, table: Record<string, Entry>): ReporterRequest<Entry> {
  const equals = spec.indexOf('=')
  const given = (equals === -1 ? spec : spec.slice(0, equals)).trim()
  const name = given.toLowerCase()
  const entry = Object.hasOwn(table, name) ? table[name] : undefined
  if (entry === undefined) {
    throw new UsageError(
      `Unknown reporter ${JSON.stringify(given)} in --reporter. Reporters: ${Object.keys(table).join(', ')}`,
    )
  }
  if (equals === spec.length - 1) {
    throw new UsageError(`--reporter ${spec} names no file. Write ${name}=FILE, or ${name} alone for stdout.`)
  }
  return { spec, entry, file: equals === -1 ? null : resolve(spec.slice(equals + 1)) }
}

function assertDistinct(requests: ReporterRequest<unknown>[]): void {
  const taken = new Map<string | null, string>()
  for (const { spec, file } of requests) {
    const other = taken.get(file)
    if (other !== undefined) {
      const fix = file === null ? `Give one of them a file, as in --reporter ${spec}=FILE.` : 'Give each its own file.'
      throw new UsageError(`--reporter ${other} and --reporter ${spec} both write to ${file ?? 'stdout'}. ${fix}`)
    }
    taken.set(file, spec)
  }
}
