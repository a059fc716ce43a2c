// What to do about a binary that does not load.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import validRange from 'semver/ranges/valid.js'
import { isOwnCode } from '../../installed/folders.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import { hasInstallScripts } from '../../installed/native-files.js'
import { ownerOf } from '../../installed/owner.js'
import { programOf } from '../../installed/package-manager.js'
import { type FailedLoad, type MissingBinary, nodeWithAbi, type Shortfall } from '../../model/failed-load.js'
import type { Fix } from '../../model/finding.js'
import { untried } from '../../model/finding.js'
import { shellWord } from '../../reporters/text/shell.js'
import { commandsFor } from './commands.js'

/** The first release of Node from which every later one has a level of Node-API. */
const NODE_WITH_NAPI: Record<number, string> = { 9: '20.3', 10: '22.14' }
const IN_NAPI_10 = /^node_api_create_(external_string|property_key|buffer_from_arraybuffer)/
/** Systems by their glibc. */
const SYSTEMS: [minor: number, names: string][] = [
  [31, 'Debian 11 or Ubuntu 20.04'],
  [35, 'Debian 12 or Ubuntu 22.04'],
  [36, 'Debian 12 or Ubuntu 24.04'],
  [39, 'Debian 13 or Ubuntu 24.04'],
  [41, 'Debian 13'],
]

const advise = (...fix: Parameters<typeof untried>): Fix[] => [untried(...fix)]
const run = (what: string, command: string | null): Fix[] =>
  command === null ? advise('install', `${what}.`) : advise('install', `${what}: ${command}`, { command })
const restore = (what: string, command: string | null): Fix[] =>
  run(what, command).map((fix) => ({ ...fix, reinstalls: true }))

/** Best first. `cwd` is where the reader types commands. */
export function fixesForLoad({ file, problem, runtime }: FailedLoad, cwd: string): Fix[] {
  const owner = ownerOf(file, cwd)
  const { package: name, via } = owner
  const folder = owner.folder ?? dirname(file)
  const isOwn = isOwnCode(folder)
  const commands = commandsFor(folder, cwd)
  const builds = isOwn || hasInstallScripts(folder)
  const node = `Node ${runtime.version}`

  const rebuild = (what: string): Fix[] => (builds ? restore(what, commands.build()) : [])
  const reinstall = (what: string): Fix[] => (isOwn ? [] : restore(what, commands.afresh))
  const fromSource = (): Fix[] =>
    isOwn || existsSync(join(folder, 'binding.gyp'))
      ? run(
          'Build it on this machine',
          commands.build(process.platform === 'win32' ? '' : 'npm_config_build_from_source=true '),
        )
      : []
  const through = via.length > 1 ? ` It comes through ${via[1]}, so change that, or override its version.` : ''
  const otherVersion = (which: string): Fix[] =>
    isOwn ? [] : advise('upgrade', `Use a version of ${name} that ${which}.${through}`)
  const range = validRange(manifestOrEmpty(folder).engines?.node ?? '*')
  const engines = range && !satisfies(runtime.version, range) ? manifestOrEmpty(folder).engines?.node : undefined

  function complete(absent: NonNullable<MissingBinary['absent']>): Fix[] {
    // Package managers skip an optional dependency whose `engines` exclude this Node, and say nothing.
    const newer = engines
      ? advise('runtime', `Use a Node that ${name} supports (${engines}), and then run: ${commands.afresh}`, {
          command: commands.afresh,
          node: engines,
        })
      : []
    if (!commands.lockLacks(absent.name))
      return [...newer, ...restore(`Install it, with optional dependencies included`, commands.complete)]
    return [
      ...newer,
      ...restore(`package-lock.json leaves ${absent.name} out, so write it anew`, commands.relock),
      ...run(
        'Keep the lockfile, and add it to this install only',
        commands.add(`${absent.name}@${absent.version}`, '--no-save --include=optional '),
      ),
    ]
  }

  switch (problem.code) {
    case 'missing-binary': {
      if (problem.bundle)
        return advise(
          'setting',
          `Keep ${name} out of the bundle, and install it where the bundle runs: --external:${name} in esbuild, "externals" in webpack, or "external" in Rollup and Rolldown.`,
        )
      if (isOwn && !(problem.absent && !problem.hasSources && !manifestOrEmpty(folder).napi)) return rebuild('Build it')
      if (problem.absent) return complete(problem.absent)
      const unsupported = otherVersion(`has a binary for ${problem.platform}`)
      if (builds) return [...rebuild('Run its install scripts'), ...(engines ? unsupported : [])]
      // Where the package has other platforms' binaries and no script, it never had this one.
      return problem.others.length > 0 ? unsupported : [...reinstall('Install it again'), ...unsupported]
    }
    case 'damaged-binary': {
      if (problem.damage === 'git-lfs-pointer' && isOwn) return run('Fetch the file', 'git lfs pull')
      return isOwn
        ? rebuild('Build it again')
        : [...reinstall('Install it again'), ...rebuild('If its scripts are blocked, run them too')]
    }
    case 'wrong-abi': {
      const major = nodeWithAbi(problem.abi)
      return [
        ...rebuild(`Build it for ${node}`),
        ...(major ? advise('runtime', `Use Node ${major}, which it was built for.`, { node: String(major) }) : []),
        ...(builds && !engines ? [] : otherVersion(`supports ${node}`)),
      ]
    }
    case 'needs-newer-node': {
      const level = problem.napi ?? (problem.symbols.every((symbol) => IN_NAPI_10.test(symbol)) ? 10 : 0)
      const first = NODE_WITH_NAPI[level]
      const which = first
        ? `Node ${first} or later`
        : engines
          ? `a Node that ${name} supports (${engines})`
          : 'a newer Node'
      return [
        ...advise('runtime', `Use ${which}.`, { node: first ? `>=${first}` : (engines ?? `>${runtime.version}`) }),
        ...(isOwn
          ? advise('code', `Build it with NAPI_VERSION=${runtime.napi} or lower, and use only what that level has.`)
          : []),
        ...(isOwn ? [] : advise('upgrade', `Go back to a version of ${name} that supports ${node}.${through}`)),
      ]
    }
    case 'wrong-libc': {
      if (problem.lacksRoom)
        return [
          ...(isOwn ? advise('code', 'Build it, and its allocator, without the initial-exec TLS model.') : []),
          ...moreStaticTls(),
          ...otherVersion('does not use the initial-exec TLS model'),
        ]
      if (problem.builtFor === null)
        return [
          ...(isOwn ? fromSource() : []),
          ...newerSystem(problem.shortfalls),
          ...(isOwn ? [] : fromSource()),
          ...otherVersion('was built for older systems'),
        ]
      const image = problem.builtFor === 'glibc' ? 'node:slim in place of node:alpine' : 'node:alpine'
      return [
        ...reinstall('Install on the system that runs it, and do not copy node_modules from another'),
        ...fromSource(),
        ...advise('runtime', `Use a system with ${problem.builtFor}, such as the image ${image}.`),
      ]
    }
    case 'missing-library': {
      const { library, symbol, absent } = problem
      if (absent) return complete(absent)
      if (symbol)
        return isOwn
          ? advise('code', `Add the source file or the library that defines ${symbol} to its build.`)
          : [...fromSource(), ...otherVersion('suits the libraries of this system')]
      return [...systemLibrary(library), ...(file.includes(`${sep}build${sep}`) ? fromSource() : [])]
    }
    case 'library-clash': {
      const other = ownerOf(problem.other, cwd).package
      if (other === name)
        return advise(
          'upgrade',
          `Have the project use one version of ${name}. To see who needs each: ${programOf(commands.manager)} why ${name}`,
        )
      return [
        ...advise('code', `Load ${name} before ${other}, so that both get its ${problem.library}.`),
        ...advise('upgrade', `Use versions of ${name} and ${other} that bring the same ${problem.library}.`),
        ...advise('code', 'Use the two in separate processes. Worker threads share their libraries.'),
      ]
    }
  }
}

/** Every thread's stack pays for it, so it is not made vast. */
function moreStaticTls(): Fix[] {
  const value = [process.env.GLIBC_TUNABLES || [], 'glibc.rtld.optional_static_tls=16384'].flat().join(':')
  return advise('setting', `Set GLIBC_TUNABLES=${value} in the environment. It needs glibc 2.32 or later.`, {
    env: { GLIBC_TUNABLES: value },
  })
}

function newerSystem(shortfalls: Shortfall[]): Fix[] {
  const glibc = shortfalls.find(({ library }) => library === 'glibc')?.needs
  if (glibc === undefined)
    return advise('runtime', `Use a newer system, or a libstdc++ that has ${shortfalls[0]?.needs}.`)
  const names = SYSTEMS.find(([minor]) => minor >= Number(glibc.split('.')[1]))?.[1]
  return advise('runtime', `Use a system or an image with glibc ${glibc} or later${names ? `, such as ${names}` : ''}.`)
}

/** Alpine's and Red Hat's package managers install a library by its name. Debian's must be asked for the package first. */
function systemLibrary(library: string | null): Fix[] {
  const what = `Install the system's package that has ${library ?? 'that library'}`
  if (library === null || !/^[\w.+-]+$/.test(library) || !existsSync('/etc/os-release')) return run(what, null)
  const family =
    readFileSync('/etc/os-release', 'utf8')
      .match(/^ID(_LIKE)?=.*/gm)
      ?.join(' ') ?? ''
  if (/alpine/.test(family)) return run(what, `apk add so:${library}`)
  if (/fedora|rhel/.test(family)) return run(what, `dnf install ${shellWord(`${library}()(64bit)`)}`)
  return /debian/.test(family) ? run(`${what}. To find its name`, `apt-file search ${library}`) : run(what, null)
}
