import { existsSync } from 'node:fs'
import { join, sep } from 'node:path'
import { readManifest } from '../../../installed/manifest.js'
import { UsageError } from '../../../model/errors.js'
import type { Target } from '../../../model/target.js'
import { visible } from '../../../reporters/text/escape.js'
import { shellWord } from '../../../reporters/text/shell.js'
import { hasInstallScripts, type MissingBinary } from '../native-code.js'
import { type PackageManager, packageManagersOf } from '../project.js'
import { pathWord } from './text.js'

/** Each runs one package's install scripts, even where the package manager blocks scripts. */
const REBUILD: Record<PackageManager, (name: string) => string> = {
  npm: (name) => `npm rebuild ${name} --ignore-scripts=false --dangerously-allow-all-scripts`,
  pnpm: (name) => `pnpm rebuild ${name} --config.ignore-scripts=false --config.dangerously-allow-all-builds=true`,
  yarn: (name) => `YARN_ENABLE_SCRIPTS=true yarn rebuild ${name}`,
  bun: (name) => `bun pm trust ${name}`,
  'yarn-classic': () => 'yarn install --force',
}
export const ALLOW_SCRIPTS =
  'Its install scripts were not run. If it builds or downloads a binary, add --allow-scripts.'

/** The target has native code, but no binary for this platform. */
export class NoBinaryError extends UsageError {}

export function noBinary(target: Target, missingBinary: MissingBinary): string {
  const owner = missingBinary.folder === target.folder ? '' : ` in ${missingBinary.name}`
  const problem = `${target.specifier} has native code${owner}, but no binary for ${process.platform}-${process.arch}.`
  return [problem, howToGetBinary(target, missingBinary)].map(visible).join('\n')
}

function howToGetBinary(target: Target, { name, folder, has }: MissingBinary): string {
  const cwd = process.cwd()
  const isOwn = !folder.split(sep).includes('node_modules')
  if (isOwn) return howToBuild(folder, cwd)
  const hasScripts = hasInstallScripts(folder)
  if (hasScripts && target.scriptsSkipped) return ALLOW_SCRIPTS
  if (target.origin === 'registry') {
    return `${hasScripts ? 'Its install scripts ran, and made none' : 'None came with it'}. Try another version.`
  }
  if (has === 'optional-dependency') return 'The binary comes in an optional dependency. Reinstall with those included.'
  if (!hasScripts) return 'It has no install script that could make one. Try another version.'
  return `Run its install scripts: ${REBUILD[packageManagersOf(cwd)[0] ?? 'npm'](shellWord(name))}`
}

function howToBuild(folder: string, cwd: string): string {
  const { scripts = {} } = readManifest(folder)
  const run = (script: string) => `Build it: npm run ${script} --prefix ${pathWord(folder, cwd)}`
  if (scripts.install) return run('install')
  if (existsSync(join(folder, 'binding.gyp')))
    return `Build it: npx node-gyp rebuild --directory ${pathWord(folder, cwd)}`
  return scripts.build ? run('build') : 'Build it first.'
}
