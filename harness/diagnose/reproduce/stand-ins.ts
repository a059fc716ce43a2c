// Lets a script run where it was written. A link would do, but whatever uploads or zips the run folder would follow it
// into a private package, or a copy of the project with its ignored files.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { findPackage } from '../../installed/find-package.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import { type Tree, writeTree } from './file-tree.js'
import { PACKAGES } from './heading.js'

/** Writes modules that pass on what a script needs, where Node would otherwise find another version of it, or none. */
export async function writeStandIns(folder: string, needs: Tree): Promise<void> {
  for (const [path, need] of Object.entries(needs)) {
    if (typeof need === 'string') await writeTree(folder, { [path]: need })
    else if (!path.startsWith(PACKAGES)) await writeTree(folder, binaryStandIn(path, need.link))
    else if (findPackage(path.slice(PACKAGES.length), folder) !== need.link)
      await writeTree(join(folder, path), packageStandIn(join(folder, path), need.entries ?? {}))
  }
}

const requiring = (file: string): string => `module.exports = require(${JSON.stringify(file)})\n`

function importing(file: string): string {
  const url = JSON.stringify(pathToFileURL(file).href)
  return `import * as all from ${url}\nexport * from ${url}\nexport default all.default\n`
}

/** Node tries `.js` after a name that no file has. The project around the folder may make that an ES module. */
function binaryStandIn(name: string, file: string): Tree {
  return { [`${name}.js`]: requiring(file), 'package.json': '{ "type": "commonjs" }\n' }
}

/** It keeps the subpaths that the run's other scripts use. */
function packageStandIn(folder: string, entries: Record<string, string>): Tree {
  const { exports = {} } = manifestOrEmpty(folder) as { exports?: Record<string, unknown> }
  const tree: Tree = {}
  for (const [subpath, file] of Object.entries(entries)) {
    const stem = Buffer.from(subpath).toString('hex')
    exports[subpath] = { import: `./${stem}.mjs`, default: `./${stem}.cjs` }
    Object.assign(tree, { [`${stem}.mjs`]: importing(file), [`${stem}.cjs`]: requiring(file) })
  }
  return { ...tree, 'package.json': `${JSON.stringify({ exports })}\n` }
}
