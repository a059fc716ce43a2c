// Where the installed manual explains a cause.
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { PACKAGE_ROOT } from '../../host/paths.js'
import { type Block, local, said } from './blocks.js'
import { nearPath } from './names.js'

const PAGE = 'docs/causes.md'

export function moreOn(code: string | undefined): Block[] {
  if (code === undefined) return []
  // With pnpm, the link in the project is far shorter than the package's real path.
  const linked = resolve('node_modules/isomatrix', PAGE)
  return local(said(`${nearPath(existsSync(linked) ? linked : join(PACKAGE_ROOT, PAGE))}#${code}`, 'More'))
}
