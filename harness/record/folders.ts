import { lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { makePointer, readPointer } from '../host/pointer.js'
import { codeOf, UsageError } from '../model/errors.js'
import { EVENTS_FILE, HEADER_FILE, LATEST, OWN_NAMES, RESULT_FILE, RUNS_FOLDER } from './layout.js'
import { holderOf } from './lock.js'
import { readHeader } from './read.js'

/** How many default run folders are kept. */
export const KEPT_RUNS = 20

const DEFAULT_NAME = /^\d{8}-\d{6}-\d{3}-\w{6}$/

/** Makes a folder under `.isomatrix/runs`, named so that names sort by time. */
export function makeDefaultFolder(startedAt: string): string {
  const runs = resolve(RUNS_FOLDER)
  if (mkdirSync(runs, { recursive: true })) writeFileSync(join(runs, '.gitignore'), '*\n')
  const time = startedAt.replace(/[-:Z]/g, '').replace(/[T.]/g, '-')
  const folder = join(runs, `${time}-${Math.random().toString(36).slice(2, 8).padEnd(6, '0')}`)
  mkdirSync(folder)
  return folder
}

/** Makes or accepts the folder that `--out` names. It may hold other files, but none that a run would write. */
export function claimFolder(out: string): string {
  const folder = resolve(out)
  try {
    mkdirSync(folder, { recursive: true })
  } catch (error) {
    if (codeOf(error) !== 'EEXIST' && codeOf(error) !== 'ENOTDIR') throw error
    throw new UsageError(`--out ${out} is a file, or is below one. Name a folder.`)
  }
  const taken = readdirSync(folder).filter((name) => OWN_NAMES.includes(name))
  if (taken.includes(HEADER_FILE) && taken.includes(EVENTS_FILE)) {
    throw new UsageError(`--out ${out} holds an earlier run. Add --resume to go on with it, or name another folder.`)
  }
  if (taken.length > 0) {
    throw new UsageError(`--out ${out} already has "${taken[0]}", which a run would overwrite. Name another folder.`)
  }
  return folder
}

/** Points `latest` at a default folder, unless that name is the user's own. */
export function linkLatest(folder: string): void {
  const link = join(dirname(folder), LATEST)
  if (lstatSync(link, { throwIfNoEntry: false }) && !DEFAULT_NAME.test(readPointer(link) ?? '')) return
  try {
    makePointer(`${folder}.link`, basename(folder))
    renameSync(`${folder}.link`, link)
  } catch (error) {
    // Windows refuses while another run is reading or replacing it.
    rmSync(`${folder}.link`, { force: true })
    if (codeOf(error) !== 'EPERM') throw error
  }
}

/** Removes all but the newest default folders in `runs`. Any that someone else has touched stays whole. */
export function pruneRuns(runs: string): void {
  const latest = readPointer(join(runs, LATEST))
  const names = readdirSync(runs).filter((name) => DEFAULT_NAME.test(name))
  for (const name of names.sort().slice(0, -KEPT_RUNS)) {
    try {
      if (name !== latest && isOnlyOurs(join(runs, name))) rmSync(join(runs, name), { recursive: true })
    } catch {
      // Unreadable, of a newer format, or being pruned by another run: all are reasons to leave it.
    }
  }
}

function isOnlyOurs(folder: string): boolean {
  if (!lstatSync(folder).isDirectory() || holderOf(folder)) return false
  const names = readdirSync(folder)
  if (!names.every((name) => OWN_NAMES.includes(name))) return false
  if (readHeader(folder).defaultName !== basename(folder)) return false
  const lastWrite = lstatSync(join(folder, names.includes(RESULT_FILE) ? RESULT_FILE : EVENTS_FILE)).mtimeMs
  return names.every((name) => isUnchangedSince(join(folder, name), lastWrite))
}

function isUnchangedSince(path: string, time: number): boolean {
  const stats = lstatSync(path)
  if (stats.mtimeMs > time) return false
  return !stats.isDirectory() || readdirSync(path).every((name) => isUnchangedSince(join(path, name), time))
}
