import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { closeSync, openSync, readFileSync, readSync } from 'node:fs'
import { availableParallelism, cpus, hostname, release } from 'node:os'
import { join } from 'node:path'
import { PACKAGE_ROOT } from '../host/paths.js'
import { codeOf } from '../model/errors.js'
import type { Provenance } from '../model/result.js'

/** What can be told without starting a process, with the checksums of these files. */
export function currentProvenance(files: Iterable<string> = []): Provenance {
  const { node, v8, uv } = process.versions
  const { version } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'))
  const checksums = [...new Set(files)].map((file) => [file, checksumOf(file)]).filter(([, sum]) => sum !== null)
  return {
    versions: { isomatrix: version, node, v8, uv },
    host: {
      name: hostname(),
      platform: process.platform,
      arch: process.arch,
      release: release(),
      cpu: cpus()[0]?.model ?? 'unknown',
      cores: availableParallelism(),
    },
    gitCommit: null,
    checksums: Object.fromEntries(checksums),
  }
}

/** The commit checked out in the working folder, or null outside a repository or without git. */
export function gitCommit(): Promise<string | null> {
  return new Promise<string | null>((resolve) => {
    execFile('git', ['rev-parse', '--verify', '--quiet', 'HEAD'], { timeout: 5000 }, (error, stdout) =>
      resolve(error ? null : stdout.trim()),
    )
  }).catch(() => null)
}

const chunk = Buffer.allocUnsafe(2 ** 18)

/** The SHA-256 of a file, or null if it is gone or not ours to read. */
export function checksumOf(file: string): string | null {
  let descriptor: number | undefined
  try {
    descriptor = openSync(file, 'r')
    const hash = createHash('sha256')
    for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk)) {
      hash.update(chunk.subarray(0, size))
    }
    return hash.digest('hex')
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES'].includes(codeOf(error) ?? '')) return null
    throw error
  } finally {
    if (descriptor !== undefined) closeSync(descriptor)
  }
}

/** Of files with recorded checksums, those that differ now, as phrases such as `/a/b.js has changed`. */
export function changedFiles(checksums: Record<string, string>): string[] {
  return Object.entries(checksums).flatMap(([file, recorded]) => {
    const now = checksumOf(file)
    return now === recorded ? [] : [`${file} ${now === null ? 'is gone' : 'has changed'}`]
  })
}
