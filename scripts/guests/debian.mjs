// Debian's packages: for this machine, and for another release or processor without touching this machine's own.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ask, run } from '../setup/commands.mjs'

const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg'

/**
 * Installs a package on this machine, unless the program is there.
 * @param {string} program
 * @param {string} name
 */
export function installFor(program, name) {
  if (ask(['sh', '-c', 'command -v "$0"', program]) === null) install(name)
}

/**
 * Unpacks the files of some packages, and not of their dependencies, into a folder.
 * @param {string} folder
 * @param {{ release: string, processor: string, packages: string[] }} source A package may be one of apt's patterns.
 */
export function unpackDebian(folder, { release, processor, packages }) {
  if (!existsSync(KEYRING)) install('debian-archive-keyring')
  const state = mkdtempSync(join(tmpdir(), 'isomatrix-apt-'))
  const options = Object.entries({
    'APT::Architecture': processor,
    'APT::Architectures': processor,
    'APT::Sandbox::User': 'root',
    'Acquire::Languages': 'none',
    'Dir::Etc::SourceList': join(state, 'sources.list'),
    'Dir::Etc::SourceParts': '-',
    'Dir::State': state,
    'Dir::State::Status': '/dev/null',
    'Dir::Cache': state,
  }).map(([name, value]) => `-o${name}=${value}`)
  try {
    mkdirSync(join(state, 'lists/partial'), { recursive: true })
    const source = `deb [signed-by=${KEYRING}] http://deb.debian.org/debian ${release} main\n`
    writeFileSync(join(state, 'sources.list'), source)
    run(['apt-get', ...options, 'update', '-qq'])
    run(['env', '--chdir', state, 'apt-get', ...options, 'download', '-qq', ...packages])
    for (const file of readdirSync(state).filter((name) => name.endsWith('.deb'))) {
      run(['dpkg-deb', '--extract', join(state, file), folder])
    }
  } finally {
    rmSync(state, { recursive: true, force: true })
  }
}

/** @param {string} name */
function install(name) {
  run(['apt-get', 'update', '-q'])
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
  run(['apt-get', 'install', '-qy', '--no-install-recommends', name], env)
}
