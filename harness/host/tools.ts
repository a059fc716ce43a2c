// Programs that make reports better, and that a run can do without.
import which from 'which'
import { detectCapabilities } from './capabilities.js'
import { BUILD_ADVICE } from './rust-advice.js'

export interface DiagnosticTool {
  name: string
  available: boolean
  purpose: string
  howToGet: string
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
      available: detectCapabilities().warden,
      purpose: 'stacks with source lines, and ending processes that leave their group',
      howToGet: BUILD_ADVICE,
    },
    program('cc', 'finding the libraries for --sanitizer', 'gcc'),
  ]
}

/** The path of a program that can be run, or null. A name without a slash is looked for on PATH. */
export function findProgram(name: string): string | null {
  return which.sync(name, { nothrow: true })
}
