// What to paste so that the project's package manager installs one version of a dependency.
import { relative } from 'node:path'
import { gt, satisfies, validRange } from 'semver'
import { MANAGER_COMMANDS } from '../../diagnose/fixes/commands.js'
import { managerOf, type PackageManager, pnpmMajorOf, programOf } from '../../installed/package-manager.js'
import type { Fix } from '../../model/finding.js'
import type { Dependency } from './swap.js'

/** A spec that is no range, such as `catalog:`, is taken to allow nothing else. */
export const allows = (range: string, version: string): boolean =>
  validRange(range) !== null && satisfies(version, range)

/** It takes an override unless the project asks for the package itself, and no other package objects. */
export const needsOverride = ({ askers }: Dependency, version: string): boolean =>
  !askers.some(({ isOwn }) => isOwn) || askers.some(({ isOwn, range }) => !isOwn && !allows(range, version))

export function pinFor(dependency: Dependency, version: string, project: string): Pick<Fix, 'text' | 'lines'> {
  const { name, askers } = dependency
  const manager = managerOf(project)
  const start = `${gt(version, dependency.version) ? 'Upgrade' : 'Downgrade'} ${name} to ${version}.`
  const folders = askers.filter(({ isOwn }) => isOwn).map(({ folder }) => relative(project, folder) || '.')
  const where = folders.join() === '.' ? '' : ` in ${folders.join(' and in ')}`
  const add = `${MANAGER_COMMANDS[manager].pin} ${name}@${version}`
  if (!needsOverride(dependency, version)) return { text: `${start} Run this${where}`, lines: [add] }
  const { file, lines } = overrideFor(manager, JSON.stringify(name), version, project)
  const first = folders.length > 0 ? `Run \`${add}\`${where}. Then add` : 'Add'
  return {
    text: `${start} ${first} this to the project's top ${file}, and run \`${programOf(manager)} install\``,
    lines,
  }
}

function overrideFor(manager: PackageManager, key: string, version: string, project: string) {
  const entry = `{ ${key}: "${version}" }`
  if (manager !== 'pnpm')
    return { file: 'package.json', lines: [`"${manager.startsWith('yarn') ? 'resolutions' : 'overrides'}": ${entry}`] }
  return (pnpmMajorOf(project) ?? 10) >= 10
    ? { file: 'pnpm-workspace.yaml', lines: ['overrides:', `  ${key}: ${version}`] }
    : { file: 'package.json', lines: [`"pnpm": { "overrides": ${entry} }`] }
}
