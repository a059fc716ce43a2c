// Finds the harness's own native programs, and says why one cannot be used here.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import { codeOf } from '../model/errors.js'
import { MODES, type ModeName } from '../model/modes.js'
import { missingGlibc } from './linux/libc.js'
import { binaryPlatform, distFile, nativeFile, PLATFORM } from './paths.js'
import { BUILD_ADVICE } from './rust-advice.js'

const WARDEN = 'isomatrix-warden'
const PROCESS_HELPER = 'process.node'
const KNOWN_PROCESSORS = ['x64', 'arm64']

let wardenProblem: string | null | undefined
let helperProblem: string | null | undefined

/** The path of the warden. Null if it is missing or cannot run. */
export function wardenFile(): string | null {
  return whyNoWarden() === null ? nativeFile(WARDEN) : null
}

export function whyNoWarden(): string | null {
  if (wardenProblem !== undefined) return wardenProblem
  const problem = whyNotHere() ?? whyUnusable(WARDEN)
  if (problem !== null) return problem
  // With no input it exits at once. A shortage of processes or descriptors says nothing about the binary.
  const { error, status } = spawnSync(nativeFile(WARDEN) as string, { stdio: 'ignore' })
  const code = error ? (codeOf(error) ?? '') : null
  if (code !== null && !['ENOENT', 'EACCES', 'ENOEXEC'].includes(code)) return null
  const hint = code === 'EACCES' ? ' It may have lost its executable bit, or be on a file system mounted noexec.' : ''
  wardenProblem = code === null && !status ? null : `${nativeFile(WARDEN)} does not run (${code ?? status}).${hint}`
  return wardenProblem
}

/** The path of the addon that calls fork(2). Null if it is missing or cannot be loaded. */
export function processHelperFile(): string | null {
  return whyNoProcessHelper() === null ? nativeFile(PROCESS_HELPER) : null
}

export function whyNoProcessHelper(): string | null {
  if (helperProblem === undefined) {
    helperProblem = process.platform === 'linux' ? whyUnusable(PROCESS_HELPER) : 'It exists only for Linux.'
  }
  return helperProblem
}

/** Why the binaries that know the processor, the warden and the watcher, cannot be had on this machine at all. */
export function whyNotHere(): string | null {
  if (process.platform !== 'linux') return 'It exists only for Linux.'
  if (KNOWN_PROCESSORS.includes(process.arch)) return null
  return `There is none for this processor (${process.arch}), only for x86-64 and arm64.`
}

/** Why one of the package's binaries is missing or would not load, and what to do. Null if nothing speaks against it. */
export function whyUnusable(name: string): string | null {
  const file = nativeFile(name)
  if (file === null) return `${whyMissing(name)} ${BUILD_ADVICE}`
  const glibc = process.platform === 'linux' && name !== WARDEN ? missingGlibc(file) : null
  return glibc && `This copy was built for glibc ${glibc} or later, and this system's is older. ${BUILD_ADVICE}`
}

function whyMissing(name: string): string {
  const folders = existsSync(distFile('native')) ? readdirSync(distFile('native')).sort() : []
  const others = folders.filter((folder) => existsSync(distFile(`native/${folder}/${name}`)))
  if (others.length === 0) return 'This copy of isomatrix was built without it.'
  if (others.includes(PLATFORM)) return 'This copy of isomatrix has it for glibc, and this system uses musl.'
  if (others.includes(`${PLATFORM}-musl`)) return 'This copy of isomatrix has it for musl, and this system uses glibc.'
  return `This copy of isomatrix has it for ${others.join(', ')}, but not for ${binaryPlatform()}.`
}

/** Why this machine cannot run a mode, or null if it can. */
export function whyUnsupported(mode: ModeName): string | null {
  const problem = MODES[mode].forks ? whyNoProcessHelper() : null
  return problem && `fork(2) needs the native process helper. ${problem}`
}
