import { readdirSync, readFileSync, realpathSync } from 'node:fs'
import { createRequire, isBuiltin } from 'node:module'
import { basename, dirname, isAbsolute, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { BuildOptions, ImportKind, OnResolveResult, Plugin } from 'esbuild'
import { distFile } from '../../host/paths.js'
import { findPackage, parsePackage } from '../../installed/find-package.js'
import { isCode, isOwnCode } from '../../installed/folders.js'
import type { CellWorkload } from '../../model/cell.js'
import { LOAD, type Target } from '../../model/target.js'
import type { TestFileKind } from '../../model/workload.js'
import type { Link } from './file-tree.js'
import { fromProject, isIgnored, pathExpression } from './private-files.js'
import { readTemplate } from './templates.js'

export type Links = Record<string, Link>

export interface InlinedWorkload {
  /** The body of an async function that evaluates the workload and returns its function. */
  body: string
  /** Links to the installed packages and `.node` files that it imports, for the folder of a script that contains it. */
  needs: Links
  /** The project's files whose text it has. */
  holds: string[]
  /** The data files, git-ignored files and packages of the user's own that it loads from the project when it runs. */
  leavesOut: string[]
}

/** What bundling has met so far. Paths are absolute. */
interface BundleParts {
  needs: Links
  held: Set<string>
  leftOut: Set<string>
}

/** Stands in a bundle for the path of a file that is left out, with its place in `leftOut`. */
const LEFT_OUT = 'left-out-file:'

/**
 * Turns a workload and its own code into one piece of code that imports packages only when it is run. Null if its files
 * cannot be bundled.
 */
export async function inlineWorkload(
  { name, file, runAs }: CellWorkload,
  target: Target,
): Promise<InlinedWorkload | null> {
  const parts: BundleParts = { needs: {}, held: new Set(), leftOut: new Set() }
  let body: string
  try {
    body =
      name === LOAD
        ? onlyLoad(target, file.endsWith('.mjs'), parts)
        : await bundle(file, target, runAs !== undefined, parts)
    if (runAs !== undefined) body = asTestFile(runAs, file, body, parts)
  } catch (error) {
    if (error instanceof Error && 'errors' in error) return null
    throw error
  }
  const { needs, held, leftOut } = parts
  // Code that stays in the project would load the project's copy of a package, and not the one that is checked.
  if (target.origin === 'registry' && [...leftOut].some(isCode)) return null
  return {
    body: withPaths(body, [...leftOut]),
    needs,
    holds: [...held].map(fromProject).sort(),
    leavesOut: [...leftOut].map(fromProject).sort(),
  }
}

function onlyLoad({ specifier, folder, entry }: Target, esm: boolean, parts: BundleParts): string {
  const isOwn = folder !== null && isOwnCode(folder)
  if (folder === null) parts.needs[basename(specifier)] = { link: entry }
  else if (!isOwn) needPackage(specifier, folder, entry, parts)
  return `${esm ? 'await import' : 'require'}(${JSON.stringify(isOwn ? leaveOut(entry, parts) : specifier)})\nreturn () => {}`
}

function asTestFile(kind: TestFileKind, file: string, body: string, parts: BundleParts): string {
  const mocha = kind === 'mocha' ? findPackage('mocha', dirname(file)) : null
  if (mocha !== null) needPackage('mocha', mocha, createRequire(file).resolve('mocha'), parts)
  const { runWithMocha, runWithNodeTest } = readTemplate('test-files')
  const runs = {
    script: 'return evaluate',
    mocha: `${runWithMocha}\nreturn () => runWithMocha(evaluate, '${/^\s*suite\(/m.test(body) ? 'tdd' : 'bdd'}')`,
    'node:test': `${runWithNodeTest}\nreturn () => runWithNodeTest(evaluate)`,
  }
  return `async function evaluate() {\n${body}\n}\n${runs[kind]}`
}

/** For a file that is run `whole`, the body only evaluates it. */
async function bundle(file: string, target: Target, whole: boolean, parts: BundleParts): Promise<string> {
  // A workload that isomatrix ships lies in its cache, which a project may ignore.
  if (!isShippedText(file)) {
    if (await isIgnored(file)) {
      const load = `await import("${leaveOut(file, parts)}")`
      return whole ? load : `const { default: exported } = ${load}\nreturn exported.default ?? exported`
    }
    parts.held.add(file)
  }
  const { build } = await import('esbuild')
  const options = {
    entryPoints: [file],
    absWorkingDir: dirname(file),
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    conditions: [],
    charset: 'utf8',
    ...(whole && { define: { 'require.main': 'module' } }),
    logLevel: 'silent',
    plugins: [holdOnlyOwnCode(target, parts)],
  } satisfies BuildOptions

  const asModule = await build({ ...options, format: 'esm' })
  if (asModule.metafile.inputs[Object.values(asModule.metafile.outputs)[0]?.entryPoint ?? '']?.format === 'esm') {
    return asFunctionBody(asModule.outputFiles[0]?.text ?? '')
  }
  const code = (await build({ ...options, format: 'cjs' })).outputFiles[0]?.text
  return `const module = { exports: {} }, { exports } = module\n${code}${whole ? '' : 'return module.exports.default ?? module.exports'}`
}

function isShippedText(file: string): boolean {
  const [folder, text] = [distFile('workloads'), readFileSync(file, 'utf8')]
  return readdirSync(folder).some((name) => readFileSync(join(folder, name), 'utf8') === text)
}

/** `file` is what the specifier stands for, and is empty if it stands for none. */
function needPackage(specifier: string, folder: string, file: string, { needs }: BundleParts): void {
  const { name, subpath } = parsePackage(specifier) ?? { name: specifier, subpath: '' }
  const path = `node_modules/${name}`
  needs[path] = { link: folder, entries: { ...needs[path]?.entries, ...(file && { [`.${subpath}`]: file }) } }
}

function leaveOut(file: string, { leftOut }: BundleParts): string {
  return LEFT_OUT + [...leftOut.add(file)].indexOf(file)
}

function withPaths(body: string, leftOut: string[]): string {
  return body.replace(new RegExp(`(import\\()?"${LEFT_OUT}(\\d+)"`, 'g'), (_, imported: string | undefined, index) => {
    const path = pathExpression(leftOut[Number(index)] as string)
    return imported ? `import(require('node:url').pathToFileURL(${path})` : path
  })
}

function holdOnlyOwnCode(target: Target, parts: BundleParts): Plugin {
  const { needs, held } = parts
  return {
    name: 'hold-only-own-code',
    setup(build) {
      /** The user's own package is loaded from the project, since it cannot be installed elsewhere. */
      async function external(path: string, kind: ImportKind, from: string): Promise<OnResolveResult> {
        const name = parsePackage(path)?.name ?? ''
        const resolveDir = target.resolveFrom[name] ?? from
        const folder = name === '' ? null : findPackage(name, resolveDir)
        if (folder === null) return { path, external: true }
        const { errors, path: file } = await build.resolve(path, { kind, resolveDir, pluginData: 'inner' })
        if (isOwnCode(folder)) return errors.length > 0 ? { errors } : { path: leaveOut(file, parts), external: true }
        needPackage(path, folder, file, parts)
        return { path, external: true }
      }
      build.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (kind === 'entry-point' || pluginData === 'inner' || isBuiltin(path)) return null
        if (path.startsWith(LEFT_OUT)) return { path, external: true }
        const request = path.startsWith('file:') ? fileURLToPath(path) : path
        if (!/^[.#]/.test(request) && !isAbsolute(request)) return external(request, kind, resolveDir)

        const resolved = await build.resolve(request, { kind, resolveDir, pluginData: 'inner' })
        if (resolved.errors.length > 0) return { errors: resolved.errors }
        const file = resolved.path
        if (target.name !== null && realpathSync(file) === target.entry)
          return external(target.specifier, kind, resolveDir)
        if (file.endsWith('.node')) {
          needs[basename(file)] = { link: file }
          return { path: `./${basename(file)}`, external: true }
        }
        if (!isCode(file)) return { path: file }
        if (!held.has(file) && (await isIgnored(file)) !== false) return { path: leaveOut(file, parts), external: true }
        held.add(file)
        return { path: file }
      })
      // Data goes through `require`, which needs no import attribute.
      build.onLoad({ filter: /./ }, ({ path }) =>
        isCode(path) || held.has(path)
          ? null
          : { contents: `module.exports = require("${leaveOut(path, parts)}")`, loader: 'js' },
      )
    },
  }
}

/** Relies on how esbuild prints a bundle: imports start a line and use double quotes, and one export list ends it. */
function asFunctionBody(bundle: string): string {
  return bundle
    .replace(/^import (?:([^";]+) from )?("[^"]+");$/gm, (_, names: string | undefined, from: string) =>
      dynamicImport(names, from),
    )
    .replace(/^export \{([^}]*)\};\n$/m, (_, names: string) => `return ${/([\w$]+) as default/.exec(names)?.[1]}`)
    .replaceAll('import.meta.url', "require('node:url').pathToFileURL(__filename).href")
    .replace(/import\.meta\.(dirname|filename)/g, '__$1')
}

function dynamicImport(names: string | undefined, from: string): string {
  const load = `await import(${from});`
  if (names === undefined) return load
  const first = /^[\w$]+/.exec(names)?.[0]
  const whole = /\* as ([\w$]+)/.exec(names)?.[1]
  if (whole !== undefined) return `const ${whole} = ${load}${first ? ` const ${first} = ${whole}.default;` : ''}`
  const named = /\{([^}]*)\}/.exec(names)?.[1]?.trim().replaceAll(' as ', ': ')
  return `const { ${[first && `default: ${first}`, named].filter(Boolean).join(', ')} } = ${load}`
}
