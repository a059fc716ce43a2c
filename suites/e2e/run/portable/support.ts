import { cpSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { project, ROOT } from '../../../support/cli.js'

/** The command of a copy of the package that has no native binaries, and so uses the portable host. */
export function withoutBinaries() {
  const root = project()
  cpSync(join(ROOT, 'dist'), join(root, 'dist'), {
    recursive: true,
    filter: (file) => file !== join(ROOT, 'dist/native'),
  })
  cpSync(join(ROOT, 'package.json'), join(root, 'package.json'))
  symlinkSync(realpathSync(join(ROOT, 'node_modules')), join(root, 'node_modules'), 'junction')
  return join(root, 'dist/cli.js')
}
