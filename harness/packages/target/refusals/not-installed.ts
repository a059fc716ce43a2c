import { pathWord } from '../../../diagnose/fixes/commands.js'
import { folderHolding } from '../../../installed/folders.js'
import { shellWord } from '../../../reporters/text/shell.js'
import { findOwnPackage, isDeclared } from '../project.js'

/** What to tell a user who names a package that Node cannot find. */
export function notInstalled(name: string, subpath: string, cwd: string): string {
  const problem = `The package "${name}" is not installed in ${cwd}.`
  // Never suggest fetching the project's own package: in the registry, that name may be a stranger's.
  const own = findOwnPackage(name, cwd)
  if (own) return `${problem} It is this project's own, so name its folder: npx isomatrix check ${pathWord(own, cwd)}`
  if (!process.versions.pnp && folderHolding('.pnp.cjs', cwd)) {
    return needsYarn(`find "${name}"`)
  }
  if (isDeclared(name, cwd)) return `${problem} The project depends on it, so install the project's dependencies.`
  return `${problem} Install it, or name a version to fetch: npx isomatrix check ${shellWord(`${name}@latest${subpath}`)}`
}

export function needsYarn(purpose: string): string {
  const command = ['yarn', 'node', ...process.argv.slice(1)].map(shellWord).join(' ')
  return `This project uses Yarn Plug'n'Play, so only Yarn can ${purpose}. Run: ${command}`
}
