// A trial's private working area.
import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { ARTIFACT_FOLDER, TMP_FOLDER } from '../cell/protocol.js'
import { codeOf } from '../model/errors.js'
import type { Artifact } from '../model/trial.js'

export function createArea(): string {
  const folder = fs.mkdtempSync(join(fs.realpathSync.native(tmpdir()), 'isomatrix-'))
  try {
    fs.mkdirSync(join(folder, TMP_FOLDER))
  } catch (error) {
    removeArea(folder)
    throw error
  }
  return folder
}

export function removeArea(folder: string): void {
  try {
    // Windows holds the files of a process for a moment after it has ended.
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: process.platform === 'win32' ? 10 : 0 })
  } catch (error) {
    if (codeOf(error) !== 'EACCES' && codeOf(error) !== 'EPERM') throw error
    unlock(folder)
    fs.rmSync(folder, { recursive: true, force: true })
  }
}

/** A workload may leave folders that their owner cannot enter. Links are not followed. */
function unlock(folder: string): void {
  fs.chmodSync(folder, 0o700)
  for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) unlock(join(folder, entry.name))
}

/** Finds out by writing to it. */
export function isDiskFull(folder: string): boolean {
  try {
    fs.writeFileSync(join(folder, 'probe'), Buffer.alloc(8192))
    return false
  } catch (error) {
    return codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT'
  }
}

/** Moves the regular files that a workload left in `ctx.artifactDir` to `destination`. */
export async function moveArtifacts(folder: string, destination: string): Promise<Artifact[]> {
  const source = join(folder, ARTIFACT_FOLDER)
  if (!fs.lstatSync(source, { throwIfNoEntry: false })?.isDirectory()) return []
  const artifacts: Artifact[] = []
  for (const file of filesBelow(source, (entry) => entry.isFile()).sort()) {
    const path = relative(source, file)
    const target = join(destination, path)
    fs.mkdirSync(dirname(target), { recursive: true })
    await fs.promises.copyFile(file, target)
    const hash = createHash('sha256')
    for await (const chunk of fs.createReadStream(target)) hash.update(chunk)
    artifacts.push({ path, bytes: fs.statSync(target).size, sha256: hash.digest('hex') })
  }
  return artifacts
}

/** Node's own recursive listing would follow links. */
export function filesBelow(folder: string, isWanted: (entry: fs.Dirent) => boolean): string[] {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? filesBelow(path, isWanted) : isWanted(entry) ? [path] : []
  })
}
