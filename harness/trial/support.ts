// What this machine can do.
import { accessSync, constants } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Runtime } from '../model/cell.js'
import { MODES, type ModeName } from '../model/modes.js'
import { nativeFile } from '../paths.js'

const BUILD_ADVICE =
  'On Linux x86-64, install Rust (https://rustup.rs), then install isomatrix again from git, or run `npm run setup` in a clone.'

export interface DiagnosticTool {
  name: string
  available: boolean
  purpose: string
  howToGet: string
}

export const wardenFile = (): string | null => nativeFile('isomatrix-warden')
export const processHelperFile = (): string | null => nativeFile('process.node')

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
