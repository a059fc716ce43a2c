// Finds the harness's own native programs, where they were built and can run.
import { spawnSync } from 'node:child_process'
import { codeOf } from '../model/errors.js'
import { nativeFile } from './paths.js'

let wardenRuns: boolean | undefined

/** The path of the warden. Null if it is missing or cannot run, as when it was built against another C library. */
export function wardenFile(): string | null {
  const file = nativeFile('isomatrix-warden')
  if (file === null) return null
  if (wardenRuns === undefined) {
    // With no input it exits at once. A shortage of processes or descriptors says nothing about the binary.
    const { error, status } = spawnSync(file, { stdio: 'ignore' })
    if (error && !['ENOENT', 'EACCES', 'ENOEXEC'].includes(codeOf(error) ?? '')) return file
    wardenRuns = !error && (status ?? 0) === 0
  }
  return wardenRuns ? file : null
}

/** The path of the addon that calls fork(2). It is built with the warden, so it is unusable if the warden is. */
export function processHelperFile(): string | null {
  return nativeFile('isomatrix-warden') && !wardenFile() ? null : nativeFile('process.node')
}
