// Programs from conda-forge, kept in the ignored .cache/ folder.
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'

const CACHE = fileURLToPath(new URL('../../.cache', import.meta.url))

/**
 * Installs a package unless it is already there, and returns the path of its program.
 * @param {string} spec such as `nodejs=24`
 * @param {string} program such as `node`
 * @returns {Promise<string>}
 */
export async function condaProgram(spec, program) {
  const prefix = join(CACHE, spec.replace('=', '-'))
  // Written last, so that an interrupted install is made again.
  const marker = join(prefix, '.installed')
  if (!existsSync(marker)) {
    console.error(`Installing ${spec} from conda-forge into ${prefix}`)
    rmSync(prefix, { recursive: true, force: true })
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec]
    const { failed, code, all } = await execa('micromamba', args, { reject: false, all: true })
    if (code === 'ENOENT') throw new Error(`Cannot install ${spec}: micromamba is not on PATH. Install micromamba.`)
    if (failed) throw new Error(`micromamba could not install ${spec}:\n${all}`)
    writeFileSync(marker, '')
  }
  return join(prefix, 'bin', program)
}
