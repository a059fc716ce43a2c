// Has a command's Node processes note what they load and run, and reads their notes.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NOTES_VARIABLE, type SignedNote } from '../../cell/command/protocol.js'
import type { Addition } from '../../host/host.js'
import { orElse } from '../../host/or-else.js'
import { distFile } from '../../host/paths.js'
import { threadsIn } from '../../verdict/command-threads.js'
import type { Observations } from '../../verdict/observations.js'
import type { Opened } from '../../verdict/process-facts.js'
import { preloadOf } from '../instruments/additions.js'
import type { LaunchSetup } from '../instruments/instrument.js'

const notesFile = (folder: string): string => join(folder, 'notes')

const PERMISSION_FLAG = /^--(experimental[-_])?permission(=|$)/

export const takesNotes = (env: Record<string, string>): boolean => env[NOTES_VARIABLE] !== 'off'

/** Makes the file of notes, and gives what the environment needs for them. */
export function startNotes(env: Record<string, string>, folder: string): Addition[] {
  if (!takesNotes(env)) return []
  writeFileSync(notesFile(folder), '')
  return [preloadOf(distFile('cell/command-preload.cjs')), { variable: NOTES_VARIABLE, value: notesFile(folder) }]
}

/**
 * Node's permission model forbids reading a preload. The warden sees to that in each process. Without it, only a
 * command that asks for the model itself can be spared, by starting with the `user`'s NODE_OPTIONS.
 */
export function sparingPermissions(setup: LaunchSetup, argv: string[], user: Record<string, string>): LaunchSetup {
  const words = [...argv, ...(user.NODE_OPTIONS ?? '').split(' ')]
  if (!words.some((word) => PERMISSION_FLAG.test(word))) return setup
  const { NODE_OPTIONS: _, ...env } = setup.env
  return { ...setup, env: { ...env, ...(user.NODE_OPTIONS !== undefined && { NODE_OPTIONS: user.NODE_OPTIONS }) } }
}

/** Adds the notes to the facts. The command as a whole is the trial's one participant. */
export function addNotes(seen: Observations, folder: string): void {
  const notes = readNotes(folder)
  seen.threads = threadsIn(notes)
  for (const note of notes) if ('mapped' in note) seen.mapped.push({ pid: note.pid, libraries: note.mapped })
  for (const note of notes) {
    if (note.type !== 'own-worker') continue
    const parent = seen.threads.findLast(({ pid, threadId }) => pid === note.pid && threadId === note.threadId)
    if (parent) seen.noteOwnWorker(parent, note.id, note.callers)
  }
  for (const file of seen.threads.flatMap(({ binaries }) => binaries)) seen.binaries.add(file)
  seen.main.binaries = [...seen.binaries].map((file) => ({ file, afterCalls: 0 }))
  const errors = seen.threads.flatMap(({ loadErrors }) => loadErrors)
  seen.main.loadErrors = [...new Map(errors.map((error) => [error.file, error])).values()]
}

/** The timers that hold a thread now, and the sockets that it has ever opened. */
export function openedIn(folder: string): Opened[] {
  const tids = new Map<string, number | null>()
  const opened = new Map<string, Opened>()
  for (const note of readNotes(folder)) {
    const thread = `${note.pid} ${note.threadId}`
    if (note.type === 'thread') tids.set(thread, note.tid)
    if (note.type === 'closed') opened.delete(`${thread} ${note.key}`)
    if (note.type !== 'opened') continue
    const { key, callers, dueAt } = note
    const endsInMs = dueAt === null ? Number.POSITIVE_INFINITY : dueAt - Date.now()
    opened.set(`${thread} ${key}`, { tid: tids.get(thread) ?? null, key, callers, endsInMs })
  }
  return [...opened.values()]
}

/** The threads that run JavaScript now, as the kernel numbers them. */
export function jsThreadsIn(folder: string): number[] {
  return threadsIn(readNotes(folder)).flatMap(({ tid, state }) => (tid === null || state === 'ended' ? [] : tid))
}

/** A line that a dying process left unfinished is skipped. There are none if the command removed the file. */
export function readNotes(folder: string): SignedNote[] {
  const text = orElse('', () => readFileSync(notesFile(folder), 'utf8'))
  return text.split('\n').flatMap((line) => orElse([], () => JSON.parse(line)))
}
