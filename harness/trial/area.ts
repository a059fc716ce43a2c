// A trial's private working area.
import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { ARTIFACT_FOLDER, TMP_FOLDER } from '../cell/protocol.js'
import { codeOf } from '../model/errors.js'
import type { Artifact } from '../model/trial.js'
import { createTemporary, releaseTemporary } from './temporary.js'

export function createArea(isKept = false): string {
  const folder = createTemporary(isKept)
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
  releaseTemporary(folder)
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

export interface ArtifactOptions {
  destination: string
  /** Overwrites the secrets in a part of a file. */
  mask(bytes: Buffer): void
}

/** A secret may lie across two chunks, so this much of one is masked again with the next. */
const OVERLAP_BYTES = 2 ** 14

/** Moves the regular files that a workload left in `ctx.artifactDir` to `destination`. */
export async function moveArtifacts(folder: string, { destination, mask }: ArtifactOptions): Promise<Artifact[]> {
  const source = join(folder, ARTIFACT_FOLDER)
  if (!fs.lstatSync(source, { throwIfNoEntry: false })?.isDirectory()) return []
  const artifacts: Artifact[] = []
  for (const file of filesBelow(source, (entry) => entry.isFile()).sort()) {
    const path = relative(source, file)
    const target = join(destination, path)
    fs.mkdirSync(dirname(target), { recursive: true })
    await fs.promises.writeFile(target, masked(file, mask), { mode: fs.statSync(file).mode })
    const hash = createHash('sha256')
    for await (const chunk of fs.createReadStream(target)) hash.update(chunk)
    artifacts.push({ path, bytes: fs.statSync(target).size, sha256: hash.digest('hex') })
  }
  return artifacts
}

async function* masked(file: string, mask: ArtifactOptions['mask']): AsyncGenerator<Buffer> {
  let held = Buffer.alloc(0)
  for await (const chunk of fs.createReadStream(file, { highWaterMark: 2 ** 20 })) {
    const both = Buffer.concat([held, chunk])
    mask(both)
    held = both.subarray(-OVERLAP_BYTES)
    yield both.subarray(0, -OVERLAP_BYTES)
  }
  yield held
}

/** Node's own recursive listing would follow links. */
export function filesBelow(folder: string, isWanted: (entry: fs.Dirent) => boolean): string[] {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name)
    return entry.isDirectory() ? filesBelow(path, isWanted) : isWanted(entry) ? [path] : []
  })
}
