// Whether a Linux binary would run on every system that its platform's Node runs on.
import { basename } from 'node:path'
import { ask } from '../setup/commands.mjs'
import { OLDEST_GLIBC } from '../setup/platforms.mjs'

const MACHINES = { x64: 'X86-64', arm64: 'AArch64' }
const GLIBC = /^(lib(c|m|dl|rt|pthread|util|gcc_s)\.so\.\d|ld-linux-.*)$/
const MUSL = /^libc\.(so|musl-.*)$/

/**
 * What stands against packing this file for a platform. Empty if nothing does.
 * @param {string} file
 * @param {string} platform Such as `linux-arm64-musl`.
 * @returns {string[]}
 */
export function portabilityProblems(file, platform) {
  const env = { ...process.env, LC_ALL: 'C' }
  const facts = ask(['readelf', '--wide', '--file-header', '--dynamic', '--version-info', file], { env })
  if (facts === null) return ['cannot be read by readelf, which comes with binutils']
  const machine = platform.includes('-arm64') ? MACHINES.arm64 : MACHINES.x64
  const libraries = facts.match(/(?<=Shared library: \[)[^\]]+/g) ?? []
  const isProgram = !/\.(node|so)$/.test(basename(file))
  const allowed = platform.endsWith('-musl') ? MUSL : GLIBC
  const foreign = libraries.filter((library) => isProgram || !allowed.test(library))
  const newest = (facts.match(/(?<=Name: GLIBC_)\S+/g) ?? []).sort(compareVersions).at(-1)
  return [
    !facts.includes(machine) && `is not for ${machine}`,
    foreign.length > 0 && `needs ${foreign.join(', ')}${isProgram ? ', and should be static' : ''}`,
    newest !== undefined && compareVersions(newest, OLDEST_GLIBC) > 0 && `needs glibc ${newest}, over ${OLDEST_GLIBC}`,
  ].filter((problem) => problem !== false)
}

/**
 * @param {string} a
 * @param {string} b
 */
function compareVersions(a, b) {
  return a.localeCompare(b, 'en', { numeric: true })
}
