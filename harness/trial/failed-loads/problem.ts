// Why one binary does not load, from the file, the machine and what the loader said.
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { basename, join } from 'node:path'
import { type BinaryFile, readBinary, suitsThisPlatform } from '../../host/binary-file.js'
import { libc } from '../../host/linux/libc.js'
import { isOwnCode } from '../../installed/folders.js'
import { absentBuildOf, binariesOf, missingBinaryOf } from '../../installed/native-files.js'
import { ownerOf, ownersFolder } from '../../installed/owner.js'
import type { LoadProblem, RuntimeVersions, Shortfall } from '../../model/failed-load.js'

/** The process that tried to load it. */
export interface LoadingProcess {
  runtime: RuntimeVersions
  /** The addons that it had loaded, and all the libraries that it had mapped. */
  addons: string[]
  libraries: string[]
}

const EXPERIMENTAL_NAPI = 2 ** 31 - 1
const OF_NODE_API = /^(napi|node_api|uv)_/
const OF_V8 = /^_ZN?K?(2v8|4node)|^node_module_register$/
/** As glibc, musl and macOS word them. */
const NO_SYMBOL = /undefined symbol: ([^\s,]+)|: (\S+): symbol not found|[Ss]ymbol not found[^_]*_([^\s']+)/
const NO_LIBRARY =
  /([^\s:]+): cannot open shared object file|Error loading shared library ([^\s:]+): No such|Library not loaded: '?([^\s']+)/
const NO_VERSION = /(\/[^:]+): version `([^']+)' not found/
const NO_ROOM = 'cannot allocate memory in static TLS block'

const captured = (pattern: RegExp, text: string): string | undefined => pattern.exec(text)?.slice(1).find(Boolean)

/** Null if the reason is none that is known. `message` is empty if the process died before it could say. */
export function problemOf(file: string, message: string, loader: LoadingProcess): LoadProblem | null {
  const binary = readBinary(file)
  if (binary === null) return existsSync(file) ? null : whyNoBinary(ownersFolder(file), loader.runtime)
  const own = withOwnLibraries(binary)
  const broken = own.find(({ damage }) => damage)
  if (broken?.damage)
    return { code: 'damaged-binary', damaged: broken.file, damage: broken.damage, bytes: broken.bytes }
  if (!suitsThisPlatform(binary.platform))
    return { ...missingBinaryOf(ownersFolder(file)), others: [String(binary.platform)] }
  if (message.includes(NO_ROOM)) return { code: 'wrong-libc', builtFor: null, shortfalls: [], lacksRoom: true }
  const symbol = captured(NO_SYMBOL, message)
  return (
    otherLibc(binary) ??
    otherNode(binary, message, loader.runtime) ??
    (symbol ? lackOfSymbols(own, [symbol], loader) : lackOfVersion(own, message, loader)) ??
    lackOfLibrary(file, message)
  )
}

/** For a process that the loader ended with code 127: it binds each function only at its first call. */
export function unboundProblemOf(file: string, loader: LoadingProcess): LoadProblem | null {
  const binary = readBinary(file)
  if (binary === null) return null
  const own = withOwnLibraries(binary)
  const mapped = [loader.runtime.path, ...loader.libraries].flatMap((library) => readBinary(library) ?? [])
  const isMapped = (name: string | null): boolean => mapped.some(({ soname }) => soname !== null && soname === name)
  const bound = [...mapped, ...own.filter(({ soname }) => !isMapped(soname))]
  const defined = new Set(bound.flatMap(({ exported }) => exported))
  // A process that ended during the load has not said which system libraries that brought.
  const isAllKnown = own.every(({ needed }) =>
    needed.every((name) => bound.some((one) => (one.soname ?? basename(one.file)) === name)),
  )
  const symbols = own
    .flatMap(({ imported }) => imported)
    .filter((name) => !defined.has(name) && (isAllKnown || OF_NODE_API.test(name) || OF_V8.test(name)))
  return symbols.length > 0 ? lackOfSymbols(own, symbols, loader) : null
}

/** For a crash in a library that the binary called: was that another package's, and unlike the one that it came with? */
export function clashIn(file: string, onStack: string[], loader: LoadingProcess): LoadProblem | null {
  const binary = readBinary(file)
  const clashes = binary ? clashesOf(withOwnLibraries(binary), { ...loader, libraries: [...new Set(onStack)] }) : []
  return (
    clashes.find(({ mine, theirs }) => mine && !readFileSync(mine.file).equals(readFileSync(theirs)))?.problem ?? null
  )
}

/** For a package that found no binary. It may have looked under this Node's ABI, and have one only for another. */
export function whyNoBinary(folder: string, runtime: RuntimeVersions): LoadProblem {
  const missing = missingBinaryOf(folder)
  const here = binariesOf(folder)
    .flatMap((file) => readBinary(file) ?? [])
    .filter(({ platform }) => suitsThisPlatform(platform))
  const abis = here.map(
    (binary) =>
      abiOf(binary) ?? Number(/(?:\bnode-v|\babi)(\d+)\b/.exec(binary.file.slice(folder.length))?.[1] ?? runtime.abi),
  )
  if (missing.absent || here.length === 0) return missing
  if (!abis.includes(runtime.abi)) return { code: 'wrong-abi', abi: Math.max(...abis), lacks: null }
  const [foreign, ...rest] = here.map(otherLibc)
  return foreign && rest.every(Boolean) ? foreign : missing
}

/** The binary, and the libraries that it finds through its own search path. */
function withOwnLibraries(binary: BinaryFile): BinaryFile[] {
  const found = [binary]
  for (const { needed, searchPath } of found)
    for (const name of needed) {
      const path = [...searchPath, ...binary.searchPath].map((folder) => join(folder, name)).find(existsSync)
      const file = path && realpathSync(path)
      const library = file && !found.some((one) => one.file === file) && readBinary(file)
      if (library) found.push({ ...library, soname: library.soname ?? name })
    }
  return found
}

function abiOf({ exported }: BinaryFile): number | undefined {
  return exported.flatMap((name) => /^node_register_module_v(\d+)$/.exec(name)?.[1] ?? []).map(Number)[0]
}

function otherLibc({ needed }: BinaryFile): LoadProblem | null {
  const needs = (name: RegExp): boolean => needed.some((one) => name.test(one))
  const builtFor = needs(/^libc\.(musl-.*|so)$/) ? 'musl' : needs(/^libc\.so\.6$/) ? 'glibc' : null
  return builtFor === null || builtFor === libc().name ? null : { code: 'wrong-libc', builtFor, shortfalls: [] }
}

function otherNode(binary: BinaryFile, message: string, runtime: RuntimeVersions): LoadProblem | null {
  const abi = Number(/NODE_MODULE_VERSION (\d+)/.exec(message)?.[1] ?? abiOf(binary) ?? runtime.abi)
  if (abi !== runtime.abi) return { code: 'wrong-abi', abi, lacks: null }
  const napi = Number(/requires Node-API version (\d+)/.exec(message)?.[1] ?? binary.napi)
  return napi > runtime.napi && napi !== EXPERIMENTAL_NAPI ? { code: 'needs-newer-node', napi, symbols: [] } : null
}

function lackOfSymbols(own: BinaryFile[], all: string[], loader: LoadingProcess): LoadProblem | null {
  const symbols = all.filter((name) => OF_NODE_API.test(name))
  if (symbols.length > 0) return { code: 'needs-newer-node', napi: null, symbols }
  const symbol = all.find((name) => OF_V8.test(name)) ?? (all[0] as string)
  if (OF_V8.test(symbol)) return { code: 'wrong-abi', abi: null, lacks: symbol }
  // Such a build only wants its sanitizer's runtime.
  if (/^__[atm]san_|^__ubsan_/.test(symbol)) return null
  const clashes = clashesOf(own, loader).filter(({ mine }) => mine?.exported.includes(symbol) ?? true)
  const clash = clashes.find(({ mine }) => mine) ?? clashes[0]
  if (clash) return { ...clash.problem, lacks: symbol }
  if (/^_ZN?K?St|^_ZT[VTIS]N?St|^__cxa_/.test(symbol) && own.some(({ needed }) => needed.includes('libstdc++.so.6')))
    return { code: 'wrong-libc', builtFor: null, shortfalls: [{ library: 'libstdc++', needs: symbol, has: null }] }
  return { code: 'missing-library', library: null, symbol, absent: null }
}

function lackOfVersion(own: BinaryFile[], message: string, loader: LoadingProcess): LoadProblem | null {
  const [, path, version = ''] = NO_VERSION.exec(message) ?? []
  if (path === undefined) return null
  const real = existsSync(path) ? realpathSync(path) : path
  const clash = clashesOf(own, loader).find(({ theirs }) => theirs === real)
  if (clash) return { ...clash.problem, lacks: version }
  const family = /^(GLIBC|GLIBCXX|CXXABI)_/.exec(version)?.[0]
  if (!family)
    return { code: 'missing-library', library: `a ${basename(path)} with ${version}`, symbol: null, absent: null }
  // The loader names only the first version that it misses.
  const asked = [version, ...own.flatMap(({ versions }) => versions)]
  const shortfall = (
    library: Shortfall['library'],
    prefix: string,
    provider: string | null | undefined,
  ): Shortfall[] => {
    const provided = (provider && readBinary(provider)?.versions) || []
    const [needs, has] = [asked, provided].map((all) => newest(all.filter((one) => one.startsWith(prefix))))
    if (!needs || (has ? newest([needs, has]) === has : prefix !== family)) return []
    const shown = (name: string): string => name.replace('GLIBC_', '')
    return [{ library, needs: shown(needs), has: has ? shown(has) : null }]
  }
  const cxx = family === 'GLIBC_' ? loader.libraries.find((file) => file.includes('/libstdc++')) : path
  const shortfalls = [
    ...shortfall('glibc', 'GLIBC_', libc().file),
    ...shortfall('libstdc++', family === 'CXXABI_' ? family : 'GLIBCXX_', cxx),
  ]
  const named: Shortfall = { library: family === 'GLIBC_' ? 'glibc' : 'libstdc++', needs: version, has: null }
  return { code: 'wrong-libc', builtFor: null, shortfalls: shortfalls.length > 0 ? shortfalls : [named] }
}

const newest = (versions: string[]): string | undefined =>
  versions
    .filter((one) => /_\d/.test(one))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1)

function lackOfLibrary(file: string, message: string): LoadProblem | null {
  const library = captured(NO_LIBRARY, message) ?? null
  // Windows does not say which.
  if (library === null && !message.includes('The specified module could not be found')) return null
  if (library === file || /^lib[atm]san\./.test(library ?? '')) return null
  if (library?.startsWith('libnode.so')) return { code: 'wrong-abi', abi: null, lacks: library }
  return { code: 'missing-library', library, symbol: null, absent: absentBuildOf(ownersFolder(file)) }
}

/** The libraries that the binary names, and that another package had already brought into the process. */
function clashesOf(own: BinaryFile[], { addons, libraries }: Pick<LoadingProcess, 'addons' | 'libraries'>) {
  const folder = ownersFolder(own[0]?.file ?? '')
  const needed = new Set(own.flatMap((one) => one.needed))
  return libraries.flatMap((theirs) => {
    const library = /\.so\b/.test(theirs) ? (readBinary(theirs)?.soname ?? basename(theirs)) : ''
    const mine = own.find(({ soname }) => soname === library)
    if (!needed.has(library) || mine?.file === theirs || (!mine && isOwnCode(theirs))) return []
    const brings = (addon: string): boolean => {
      const binary = ownersFolder(addon) === folder ? null : readBinary(addon)
      return binary !== null && withOwnLibraries(binary).some((one) => one.needed.includes(library))
    }
    const other = addons.find(brings)
    if (other === undefined) return []
    const { package: name, version } = ownerOf(other)
    const otherPackage = version === null ? name : `${name} ${version}`
    return { mine, theirs, problem: { code: 'library-clash' as const, library, other, otherPackage, lacks: null } }
  })
}
