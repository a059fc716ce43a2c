// What `--versions` is asked about: a package's name, and its published versions in a range.
import { isAbsolute } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import sort from 'semver/functions/sort.js'
import validRange from 'semver/ranges/valid.js'
import { parsePackage } from '../../installed/find-package.js'
import { UsageError } from '../../model/errors.js'
import type { CheckRequest } from '../check/prepare.js'
import { versionsOfOwnCopy } from '../registry/installed-copy.js'

export interface Candidates {
  /** Oldest first. Prereleases are among them only if the range names one. */
  versions: string[]
  /** The other versions in the range. They are not tried, so that none is ever recommended. */
  deprecated: string[]
  /** The target that stands for one of them. */
  targetOf(version: string): string
}

export async function candidatesFor(request: CheckRequest, range: string, signal: AbortSignal): Promise<Candidates> {
  const { target, expectFile, recordFile, overrides } = request
  const parsed = isAbsolute(target) || target.endsWith('.node') ? null : parsePackage(target)
  if (parsed === null || parsed.version !== null)
    throw new UsageError(`--versions takes a package's name without a version, and "${target}" is not one.`)
  if (range.trim() === '' || validRange(range) === null)
    throw new UsageError(`--versions takes a range such as '>=1.2.0 <2', in quotes, not "${range}".`)
  const [clash] = Object.entries({
    '--expect': expectFile,
    '--record': recordFile,
    '--resume': overrides.resume,
  }).filter(([, given]) => given)
  if (clash) throw new UsageError(`${clash[0]} is about the check of one version, so it cannot go with --versions.`)

  const { name, subpath } = parsed
  const all = await versionsOfOwnCopy(name, process.cwd(), signal)
  const inRange = all.filter(({ version }) => satisfies(version, range))
  const deprecated = sort(inRange.flatMap(({ version, isDeprecated }) => (isDeprecated ? version : [])))
  const published = sort(all.flatMap(({ version, isDeprecated }) => (isDeprecated ? [] : version)))
  const versions = published.filter((version) => satisfies(version, range))
  if (versions.length === 0) {
    const newest = published.findLast((version) => satisfies(version, '*')) ?? published.at(-1)
    const problem =
      deprecated.length > 0
        ? `Every version of ${name} in the range "${range}" is deprecated.`
        : `No published version of ${name} is in the range "${range}".`
    throw new UsageError(newest === undefined ? problem : `${problem} The newest is ${newest}.`)
  }
  return { versions, deprecated, targetOf: (version) => `${name}@${version}${subpath}` }
}
