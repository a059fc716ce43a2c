// What a script holds, and what someone who is sent it must do before running it.
import { dirname } from 'node:path'
import { folderHolding } from '../../installed/folders.js'
import { installSpec, manifestOrEmpty } from '../../installed/manifest.js'
import { NPM_RECORD, sourceInLockfile } from '../../installed/package-manager.js'
import { shellWord } from '../../reporters/text/shell.js'
import type { InlinedWorkload } from './inline.js'
import { PROJECT_VARIABLE } from './private-files.js'

export const PACKAGES = 'node_modules/'

export function setUpLines({ needs, holds, leavesOut }: InlinedWorkload, scriptsSkipped: boolean): string[] {
  const packages = Object.entries(needs).filter(([path]) => path.startsWith(PACKAGES))
  const specs = packages.map(([path, { link }]) => shellWord(installSpec(path.slice(PACKAGES.length), link))).join(' ')
  const files = Object.keys(needs).filter((path) => !path.startsWith(PACKAGES))
  // Without a prefix, npm would install into the nearest project above. With one, it ignores the project's registries.
  const install = packages.every(([, { link }]) => isPublic(link))
    ? `To run a copy of this file elsewhere, in its folder: npm install ${specs} --prefix .${scriptsSkipped ? ' --ignore-scripts' : ''}`
    : `It needs these packages, from wherever the project gets them: ${specs}`
  return [
    holds.length > 0 && `It holds the code of: ${holds.join(', ')}`,
    leavesOut.length > 0 && `It needs these files of the project, and does not hold them: ${leavesOut.join(', ')}`,
    leavesOut.length > 0 &&
      `Start it in the folder where those paths begin, or name that folder in ${PROJECT_VARIABLE}.`,
    packages.length > 0 && install,
    files.length > 0 && `Put ${files.join(', ')} beside this file.`,
  ].filter((line) => line !== false)
}

/** Whether npm recorded that it took this package from the public registry. Any other name may be a stranger's there. */
function isPublic(folder: string): boolean {
  const root = folderHolding(NPM_RECORD, dirname(folder))
  // The record may be of a package that another manager has since replaced, so it must name this one's tarball.
  const { name = '', version } = manifestOrEmpty(folder)
  const tarball = `https://registry.npmjs.org/${name}/-/${name.split('/').at(-1)}-${version}.tgz`
  return root !== undefined && sourceInLockfile(NPM_RECORD, root, folder) === tarball
}
