// Finds the loads that one thread failed at and did not make up for, and says which of them its errors come from.
import { existsSync, realpathSync } from 'node:fs'
import { dirname, isAbsolute, join, resolve, sep } from 'node:path'
import { readBinary, suitsThisPlatform } from '../../host/binary-file.js'
import { findPackage, parsePackage } from '../../installed/find-package.js'
import { isOwnCode } from '../../installed/folders.js'
import { binariesOf, expectsBinary, isNamedForHere } from '../../installed/native-files.js'
import { ownersFolder } from '../../installed/owner.js'
import { groupBy } from '../../model/collections.js'
import type { FailedLoad, ReportedError } from '../../model/failed-load.js'
import { comesFrom, fileIn, framesOf, messagesOf, talksOfBinaries } from '../../verdict/load-errors.js'
import { bundledLoad } from './bundled.js'
import { type LoadingProcess, problemOf, whyNoBinary } from './problem.js'

export interface Trace {
  binaries: string[]
  loadErrors: { file: string; message: string }[]
  /** The requests for a binary that found no file, each with the script that made it. */
  notFound: { request: string; from: string }[]
  /** The errors that may have ended the thread, or failed its tests. */
  errors: ReportedError[]
}

/** One try at one file. `message` is null if there was no such file. */
interface Try {
  file: string
  from: string | null
  quote: string | null
  message: string | null
}

const ESM_NOT_FOUND = /Cannot find (?:package|module) '([^']+)' imported from (.+)/

/** `isFatal` says that one of the thread's errors comes from it. */
export function failedLoadsIn(trace: Trace, loader: LoadingProcess): { load: FailedLoad; isFatal: boolean }[] {
  const { binaries, loadErrors, notFound, errors } = trace
  const imports = errors.flatMap(({ text }) => {
    const [, request, from] = ESM_NOT_FOUND.exec(text) ?? []
    return request && from && (isNamedForHere(request) || request.endsWith('.node')) ? { request, from } : []
  })
  const tries: Try[] = [
    ...loadErrors.map(({ file, message }) => ({ file, from: null, quote: message.split('\n')[0] || null, message })),
    ...[...notFound, ...imports].map(({ request, from }) => ({
      file: placeOf(request, from),
      from,
      quote: request,
      message: null,
    })),
    ...errors.flatMap(throwersWithoutBinary),
  ]
  const bundled = loadErrors.length > 0 ? [] : errors.flatMap((error) => bundledLoad(error, loader.runtime) ?? [])
  // What a bundle looked for in vain would be taken for the user's own binary.
  if (bundled.length > 0) return bundled.map((load) => ({ load, isFatal: true }))
  return [...groupBy(tries, ({ file }) => ownersFolder(file))].flatMap(([folder, own]) => {
    const isOwn = isOwnCode(folder)
    const scripts = own.flatMap(({ from }) => from ?? [])
    const places = isOwn ? [...scripts, ...(scripts.length === 0 ? [folder + sep] : [])] : [folder + sep]
    const quotes = own.flatMap(({ quote }) => quote ?? [])
    // With one binary of the package loaded, only the loader's very words show that it needed another.
    const hasAnother = binaries.some((file) => ownersFolder(file) === folder)
    const fatal = errors.filter((error) => comesFrom(error, { places: hasAnother ? [] : places, isOwn, quotes }))
    const load = hasAnother && fatal.length === 0 ? null : clearest(own, folder, loader)
    if (load === null) return []
    const wasCaught = fatal.length > 0 && fatal.every(({ how }) => how === 'caught')
    return { load: { ...load, ...(wasCaught && { wasCaught }) }, isFatal: fatal.length > 0 }
  })
}

/** The file that a request names, or for a package that is not there, the package.json of the one that asked. */
function placeOf(request: string, from: string): string {
  if (isAbsolute(request) || request.startsWith('.')) return resolve(dirname(from), request)
  const { name = '', subpath = '' } = parsePackage(request) ?? {}
  const installed = name && findPackage(name, dirname(from))
  return installed ? join(installed, subpath || 'package.json') : join(ownersFolder(from), 'package.json')
}

/** A package that reads folders to find its binary makes no request that could fail. It only throws. */
function throwersWithoutBinary({ text, how }: ReportedError): Try[] {
  const namesPlatform = [process.platform, process.arch].every((word) => messagesOf(text).includes(word))
  if (how === 'exit' || !(how === 'caught' || talksOfBinaries(text) || namesPlatform)) return []
  const files =
    how === 'caught'
      ? [join(text.split('\n')[1] ?? '', 'package.json')]
      : framesOf(text).flatMap((frame) => fileIn(frame) ?? [])
  const scripts = files.filter((file) => existsSync(file)).map((file) => realpathSync(file))
  const [from] = [...groupBy(scripts, ownersFolder)].find(([folder]) => lacksBinary(folder))?.[1] ?? []
  return from ? [{ file: join(ownersFolder(from), 'package.json'), from, quote: null, message: null }] : []
}

/** A binary in a path that names an ABI or a C library may be one that the package passed over. */
function lacksBinary(folder: string): boolean {
  const isForeign = (file: string): boolean => {
    const platform = readBinary(file, true)?.platform
    return typeof platform === 'string' && !suitsThisPlatform(platform)
  }
  const mayDo = (file: string): boolean =>
    !isForeign(file) && !/\b(abi|node-v)\d+\b|musl/.test(file.slice(folder.length))
  return existsSync(join(folder, 'package.json')) && expectsBinary(folder) && !binariesOf(folder).some(mayDo)
}

/** A package may try the builds of other systems too, so the one that is meant for this system tells most. */
function clearest(tries: Try[], folder: string, loader: LoadingProcess): FailedLoad | null {
  const { runtime } = loader
  const refused = tries.flatMap(({ file, message }) =>
    message === null ? [] : { file, runtime, problem: problemOf(file, message, loader) },
  )
  const isForeign = ({ problem }: (typeof refused)[number]): boolean =>
    problem?.code === 'missing-binary' || (problem?.code === 'wrong-libc' && problem.builtFor !== null)
  const best = refused.find((one) => !isForeign(one)) ?? refused[0]
  if (best) return best.problem && { ...best, problem: best.problem }
  const problem = whyNoBinary(folder, runtime)
  const isAbsent = problem.code !== 'missing-binary' || problem.absent !== null
  const sought = tries.map(({ file }) => file).filter((file) => file.endsWith('.node'))
  return { file: (!isAbsent && sought[0]) || join(folder, 'package.json'), problem, runtime }
}
