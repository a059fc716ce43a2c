// Has a command's Node processes note what they load and run, and reads their notes.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NOTES_VARIABLE, type SignedNote } from '../../cell/command/protocol.js'
import type { Launch } from '../../host/host.js'
import { distFile } from '../../host/paths.js'
import type { Limits } from '../../model/cell.js'
import { threadsIn } from '../../verdict/command-threads.js'
import type { Observations } from '../../verdict/observations.js'

const notesFile = (folder: string): string => join(folder, 'notes')

const preloadOption = (): string => `--require "${distFile('cell/command-preload.cjs').replace(/["\\]/g, '\\$&')}"`
const isTurnedOff = (env: Record<string, string>): boolean => env[NOTES_VARIABLE] === 'off'

/** What the warden is to do for the report: keep the preload where a script replaces NODE_OPTIONS, and take stacks. */
export function tracingFor(env: Record<string, string>, folder: string, { coreDumps }: Limits): Partial<Launch> {
  if (isTurnedOff(env)) return {}
  return {
    keptPrefix: { variable: 'NODE_OPTIONS', prefix: preloadOption(), onlyWith: NOTES_VARIABLE },
    // Taking a JavaScript stack changes the memory that a core dump would show.
    ...(!coreDumps && { crashScratch: join(folder, 'stack') }),
  }
}

/** The environment with the preload before the user's own NODE_OPTIONS, so that it sees what their preloads load. */
export function withNotes(env: Record<string, string>, folder: string): Record<string, string> {
  if (isTurnedOff(env)) return env
  writeFileSync(notesFile(folder), '')
  const preload = preloadOption()
  const options = [preload, env.NODE_OPTIONS?.replace(preload, '').trim()].filter(Boolean).join(' ')
  return { ...env, NODE_OPTIONS: options, [NOTES_VARIABLE]: notesFile(folder) }
}

/** Adds the notes to the facts. The command as a whole is the trial's one participant. */
export function addNotes(seen: Observations, folder: string): void {
  const notes = readNotes(folder)
  seen.threads = threadsIn(notes)
  for (const note of notes) if ('mapped' in note) seen.mapped.push({ pid: note.pid, libraries: note.mapped })
  for (const note of notes) {
    if (note.type !== 'own-worker') continue
    const parent = seen.threads.findLast(({ pid, threadId }) => pid === note.pid && threadId === note.threadId)
    if (parent) seen.noteOwnWorker(parent, note.id, note.place)
  }
  for (const file of seen.threads.flatMap(({ binaries }) => binaries)) seen.binaries.add(file)
  seen.main.binaries = [...seen.binaries].map((file) => ({ file, afterCalls: 0 }))
  const errors = seen.threads.flatMap(({ loadErrors }) => loadErrors)
  seen.main.loadErrors = [...new Map(errors.map((error) => [error.file, error])).values()]
}

/** The threads that run JavaScript now, as the kernel numbers them. */
export function jsThreadsIn(folder: string): number[] {
  return threadsIn(readNotes(folder)).flatMap(({ tid, state }) => (tid === null || state === 'ended' ? [] : tid))
}

/** A line that a dying process left unfinished is skipped. There are none if the command removed the file. */
function readNotes(folder: string): SignedNote[] {
  const text = orNull(() => readFileSync(notesFile(folder), 'utf8')) ?? ''
  return text.split('\n').flatMap((line) => orNull<SignedNote>(() => JSON.parse(line)) ?? [])
}

function orNull<T>(read: () => T): T | null {
  try {
    return read()
  } catch {
    return null
  }
}
