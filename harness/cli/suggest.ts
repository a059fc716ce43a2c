// What `isomatrix` with no arguments says: the commands that suit the project in which it was started.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { upwardsFrom } from '../host/paths.js'
import { declaresBuild, manifestOrEmpty } from '../installed/manifest.js'
import { type PackageManager, packageManagersOf } from '../installed/package-manager.js'
import { findConfigFile } from '../plan/config/load.js'

const TEST_COMMANDS: Record<PackageManager, string> = {
  npm: 'npm test',
  pnpm: 'pnpm test',
  yarn: 'yarn test',
  'yarn-classic': 'yarn test',
  // `bun test` is Bun's own runner, and not the script.
  bun: 'bun run test',
}

/** Null outside a project. It only reads files. */
export function suggestionFor(cwd: string): string | null {
  const hasConfig = findConfigFile(cwd) !== null
  const folder = upwardsFrom(cwd).find((one) => existsSync(join(one, 'package.json')))
  if (folder === undefined && !hasConfig) return null
  const manifest = folder === undefined ? {} : manifestOrEmpty(folder)
  // `npm init` writes a script that only fails.
  const hasTests = !String(manifest.scripts?.test ?? 'no test specified').includes('no test specified')
  const tests = hasTests ? TEST_COMMANDS[packageManagersOf(cwd)[0] ?? 'npm'] : '<your command>'
  const isAddon = folder === cwd && (declaresBuild(manifest) || existsSync(join(cwd, 'binding.gyp')))
  const suggestions = [
    hasConfig && ['To run the matrix in your config', 'run'],
    isAddon && ['To test the addon that this project builds', hasTests ? `check . -- ${tests}` : 'check .'],
    [`If ${hasTests ? 'your tests crash or hang' : 'a command crashes or hangs'}`, `exec -- ${tests}`],
    hasTests && ['If they fail only now and then', `exec --stress -- ${tests}`],
    folder !== undefined && ['To find out which of your dependencies are unsafe', 'scan'],
  ].filter((one) => one !== false)
  const lines = suggestions.map(([when, command]) => `${when}:\n  npx isomatrix ${command}\n`)
  return `${lines.join('')}\nUsage: isomatrix <command> [options]. To see every command, add --help.\n`
}
