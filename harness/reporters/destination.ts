import { accessSync, constants, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { HarnessError, messageOf, UsageError } from '../model/errors.js'
import type { RunEvent, RunListener } from '../model/events.js'
import type { RunResult } from '../model/result.js'

export interface Reporter {
  /** The whole report. `stream` is where it will be printed, or null if it goes to a file. */
  render(result: RunResult, stream: NodeJS.WriteStream | null): string
  /** Sees every event, before anything is rendered. */
  listen?: RunListener
}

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
      // If the runner is killed, CI must not find the green report of an earlier run here.
      write(file, render(unfinishedRun(event), null))
    }
  }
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

/** A pipe or a device would get both versions of the report. */
function canRewrite(file: string): boolean {
  return !existsSync(file) || statSync(file).isFile()
}

function unfinishedRun({ seed, startedAt, folder, cells }: Extract<RunEvent, { type: 'run-start' }>): RunResult {
  return {
    formatVersion: 1,
    ok: false,
    complete: false,
    seed,
    startedAt,
    durationMs: 0,
    exitCode: 4,
    folder,
    cells: [],
    unfinished: cells.map((cell) => cell.id),
    notices: [
      'Written when the run started: it is still going, or was killed. "isomatrix report" reads its run folder.',
    ],
    provenance: null,
    check: null,
  }
}
