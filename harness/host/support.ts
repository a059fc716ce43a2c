// What this machine can do.
import { spawnSync } from 'node:child_process'
import { accessSync, constants } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Runtime } from '../model/cell.js'
import { codeOf } from '../model/errors.js'
import { MODES, type ModeName } from '../model/modes.js'
import { nativeFile } from './paths.js'
import { NEEDED_RUST } from './rust-advice.js'

const BUILD_ADVICE = `On Linux x86-64, install ${NEEDED_RUST}, then install isomatrix again from git, or run \`npm run setup\` in a clone.`

export interface DiagnosticTool {
  name: string
  available: boolean
  purpose: string
  howToGet: string
}

let wardenRuns: boolean | undefined

/** Null also if it is there and cannot run, as when it was built against another C library. */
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

/** It is built with the warden, so it is of no use where that cannot run. */
export function processHelperFile(): string | null {
  return nativeFile('isomatrix-warden') && !wardenFile() ? null : nativeFile('process.node')
}

export function whyUnsupported(mode: ModeName): string | null {
  return MODES[mode].forks && !processHelperFile() ? `fork(2) needs the native process helper. ${BUILD_ADVICE}` : null
}

export function currentRuntime(): Runtime {
  return { path: process.execPath, label: `node ${process.versions.node}` }
}

export function diagnosticTools(): DiagnosticTool[] {
  const program = (name: string, purpose: string, debianPackage: string): DiagnosticTool => ({
    name,
    available: findProgram(name) !== null,
    purpose,
    howToGet: `apt-get install ${debianPackage}`,
  })
  return [
    {
      name: 'warden',
      available: wardenFile() !== null,
      purpose: 'stacks, and ending processes that leave their group',
      howToGet: BUILD_ADVICE,
    },
    program('eu-addr2line', 'source lines in stacks', 'elfutils'),
    program('gdb', 'source lines in stacks, if elfutils is missing', 'gdb'),
    program('cc', 'finding the libraries for --sanitizer', 'gcc'),
  ]
}

export function findProgram(name: string): string | null {
  for (const folder of (process.env.PATH ?? '').split(delimiter).filter(Boolean)) {
    try {
      accessSync(join(folder, name), constants.X_OK)
      return join(folder, name)
    } catch {
      // Not in this folder.
    }
  }
  return null
}
