// Lays out the package in a folder, with the release's binaries in place of this machine's own.
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../setup/stamps.mjs'
import { BINARIES } from './binaries.mjs'

/**
 * @param {string} folder
 * @param {string[]} platforms Each has its binaries in .cache/binaries.
 */
export function stagePackage(folder, platforms) {
  const own = join(ROOT, 'dist/native')
  // The scripts are for a clone. Without them, nothing runs when the package is packed, published or installed.
  const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
  const included = manifest.files.filter((/** @type {string} */ name) => !name.startsWith('!'))
  for (const name of [...included, 'README.md', 'LICENSE']) {
    cpSync(join(ROOT, name), join(folder, name), { recursive: true, filter: (path) => path !== own })
  }
  for (const platform of platforms) {
    const into = join(folder, 'dist/native', platform)
    mkdirSync(into, { recursive: true })
    for (const file of readdirSync(join(BINARIES, platform)).filter((name) => !name.startsWith('.'))) {
      cpSync(join(BINARIES, platform, file), join(into, file))
      // A workflow's artifacts lose their modes.
      chmodSync(join(into, file), 0o755)
    }
  }
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
}
