// Finds a package that Node does not find from the project's own folder.
import { dependenciesFrom, type Installed } from '../../installed/dependencies.js'
import { UsageError } from '../../model/errors.js'
import { visible } from '../../reporters/text/escape.js'
import { pathWord } from '../target/refusals/text.js'

/** A workspace, or a dependency at any depth. It refuses to choose among several versions. */
export function findInProject(name: string, cwd: string): Installed | undefined {
  const copies = [...dependenciesFrom(cwd).values()].filter(({ manifest }) => manifest.name === name)
  const versions = new Map(copies.toReversed().map((copy) => [copy.manifest.version, copy]))
  if (versions.size < 2) return copies[0]
  const lines = [...versions].map(
    ([version, { folder }]) => `  ${version}: npx isomatrix check ${pathWord(folder, cwd)}`,
  )
  throw new UsageError(
    [`The project has ${versions.size} versions of ${name}. Name one:`, ...lines.sort()].map(visible).join('\n'),
  )
}
