// Bun and Deno, from their makers' npm packages, kept in the ignored .cache/ folder.
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'

const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url))

/**
 * The versions that are tested.
 * @type {Record<string, string>}
 */
export const RUNTIME_VERSIONS = { bun: '1.5.0', deno: '2.9.6' }

/**
 * Installs a runtime unless it is already there, and returns the path of its program.
 * @param {string} name `bun` or `deno`
 * @returns {Promise<string>}
 */
export async function fetchRuntime(name) {
  if (!Object.hasOwn(RUNTIME_VERSIONS, name)) throw new Error(`"${name}" is not a runtime to fetch. Give bun or deno.`)
  const version = RUNTIME_VERSIONS[name]
  const prefix = join(CACHE, `${name}-${version}`)
  // Written last, so that an interrupted install is made again.
  const marker = join(prefix, '.installed')
  if (!existsSync(marker)) {
    console.error(`Installing ${name}@${version} from npm into ${prefix}`)
    rmSync(prefix, { recursive: true, force: true })
    // Each package's install script puts this platform's binary in place.
    const args = [
      'install',
      '--prefix',
      prefix,
      '--no-audit',
      '--no-fund',
      '--ignore-scripts=false',
      `${name}@${version}`,
    ]
    const { failed, all } = await execa('npm', args, { reject: false, all: true })
    if (failed) throw new Error(`npm could not install ${name}@${version}:\n${all}`)
    writeFileSync(marker, '')
  }
  return join(prefix, 'node_modules', '.bin', name)
}
