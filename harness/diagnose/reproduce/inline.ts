import { realpathSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { basename, dirname, isAbsolute } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { BuildOptions, Plugin } from 'esbuild'
import type { CellWorkload } from '../../model/cell.js'
import { findPackage, parsePackage } from '../installed/find-package.js'
import { LOAD, type Target } from '../target.js'
import type { Tree } from './file-tree.js'
import { asRuns } from './test-file.js'

export interface InlinedWorkload {
  /** The body of an async function that evaluates the workload and returns its function. */
  body: string
  /** Links to the packages and `.node` files that it imports, for the folder of a script that contains it. */
  needs: Tree
}

/**
 * Turns a workload and its own files into one piece of code that imports packages only when it is run. Null if its
 * files cannot be bundled.
 */
export async function inlineWorkload(
  { name, file, runAs }: CellWorkload,
  target: Target,
): Promise<InlinedWorkload | null> {
  if (name === LOAD) return onlyLoad(target, file.endsWith('.mjs'))
  try {
    const inlined = await bundle(file, target, runAs !== undefined)
    return runAs === undefined ? inlined : asRuns(runAs, file, inlined)
  } catch (error) {
    if (error instanceof Error && 'errors' in error) return null
    throw error
  }
}

function onlyLoad({ specifier, name, folder, entry }: Target, esm: boolean): InlinedWorkload {
  return {
    body: `${esm ? 'await import' : 'require'}(${JSON.stringify(specifier)})\nreturn () => {}`,
    needs:
      folder === null ? { [basename(specifier)]: { link: entry } } : { [`node_modules/${name}`]: { link: folder } },
  }
}

/** For a file that is run `whole`, the body only evaluates it. */
async function bundle(file: string, target: Target, whole: boolean): Promise<InlinedWorkload> {
  const { build } = await import('esbuild')
  const needs: Tree = {}
  const options = {
    entryPoints: [file],
    absWorkingDir: dirname(file),
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    charset: 'utf8',
    ...(whole && { define: { 'require.main': 'module' } }),
    logLevel: 'silent',
    plugins: [leavePackagesOut(target, needs)],
  } satisfies BuildOptions

  const asModule = await build({ ...options, format: 'esm' })
  if (asModule.metafile.inputs[Object.values(asModule.metafile.outputs)[0]?.entryPoint ?? '']?.format === 'esm') {
    return { body: asFunctionBody(asModule.outputFiles[0]?.text ?? ''), needs }
  }
  const code = (await build({ ...options, format: 'cjs' })).outputFiles[0]?.text
  const body = `const module = { exports: {} }, { exports } = module\n${code}${whole ? '' : 'return module.exports.default ?? module.exports'}`
  return { body, needs }
}

function leavePackagesOut(target: Target, needs: Tree): Plugin {
  const external = (path: string, from: string) => {
    const name = parsePackage(path)?.name
    const folder = name === undefined ? null : findPackage(name, target.resolveFrom[name] ?? from)
    if (folder !== null) needs[`node_modules/${name}`] = { link: folder }
    return { path, external: true }
  }
  return {
    name: 'leave-packages-out',
    setup(build) {
      build.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (kind === 'entry-point' || pluginData === 'inner' || isBuiltin(path)) return null
        const request = path.startsWith('file:') ? fileURLToPath(path) : path
        if (!/^[.#]/.test(request) && !isAbsolute(request)) return external(request, resolveDir)

        const resolved = await build.resolve(request, { kind, resolveDir, pluginData: 'inner' })
        if (resolved.errors.length > 0) return { errors: resolved.errors }
        if (target.name !== null && realpathSync(resolved.path) === target.entry) {
          return external(target.specifier, resolveDir)
        }
        if (!resolved.path.endsWith('.node')) return { path: resolved.path }
        needs[basename(resolved.path)] = { link: resolved.path }
        return { path: `./${basename(resolved.path)}`, external: true }
      })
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
