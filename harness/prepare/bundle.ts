// A cell loads no transpiler, so TypeScript is compiled here. The user's own TypeScript files become one bundle. Every
// other import stays a real import of the real file, and each file keeps its own `import.meta` and `__dirname`.
import { readFile } from 'node:fs/promises'
import { isBuiltin } from 'node:module'
import { dirname, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import {
  type BuildFailure,
  build,
  type OnResolveArgs,
  type OnResolveResult,
  type PluginBuild,
  transform,
} from 'esbuild'
import { type Bundle, isEsModule, isTypeScript } from './prepare.js'

interface BundleOptions {
  file: string
  format: 'esm' | 'cjs'
  resolveFrom: Record<string, string>
  /** Whether the user's own ES modules join the bundle too. */
  rewritesModules: boolean
}

const RESOLVING = Symbol('resolving')

/** Returns the bundle, or the compiler's complaint. */
export async function bundleWorkload(options: BundleOptions): Promise<Bundle | string> {
  const { file, format } = options
  const name = format === 'esm' ? 'workload.mjs' : 'workload.cjs'
  const ownRequire = `process.getBuiltinModule('node:module').createRequire(${JSON.stringify(file)})`
  const resolve = `const __resolve = (name) => name.startsWith('node:') ? name : process.getBuiltinModule('node:url').pathToFileURL(require.resolve(name)).href;`
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      // With both at the root, the source map's paths need only this prefix to be absolute.
      absWorkingDir: sep,
      outfile: name,
      sourceRoot: 'file:///',
      sourcemap: 'inline',
      bundle: true,
      write: false,
      treeShaking: false,
      ignoreAnnotations: true,
      format,
      platform: 'node',
      target: 'node20.19',
      // As Node resolves, not as a bundler does.
      conditions: ['node-addons', 'module-sync'],
      mainFields: ['main'],
      banner: { js: `${format === 'esm' ? 'const' : "'use strict';"} require = ${ownRequire}; ${resolve}` },
      logLevel: 'silent',
      plugins: [{ name: 'isomatrix', setup: (plugin) => setUp(plugin, options) }],
    })
    return { name, code: outputFiles[0]?.text ?? '' }
  } catch (error) {
    const [first] = (error as BuildFailure).errors ?? []
    if (!first) throw error
    return first.location
      ? `${first.text} (${sep}${first.location.file.replace(/^\//, '')}:${first.location.line})`
      : first.text
  }
}

function setUp(plugin: PluginBuild, options: BundleOptions): void {
  plugin.onResolve({ filter: /./ }, (request) =>
    request.kind === 'entry-point' || request.pluginData === RESOLVING ? undefined : route(plugin, request, options),
  )
  plugin.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path }) => {
    const constants = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) }
    const define = Object.fromEntries(
      Object.entries(constants).map(([key, value]) => [`import.meta.${key}`, JSON.stringify(value)]),
    )
    const loader = path.endsWith('.tsx') ? 'tsx' : isTypeScript(path) ? 'ts' : 'js'
    const { code } = await transform(await readFile(path), {
      loader,
      sourcefile: path,
      sourcemap: 'inline',
      define: {
        ...define,
        'import.meta.resolve': '__resolve',
        __filename: JSON.stringify(path),
        __dirname: JSON.stringify(dirname(path)),
      },
    })
    return { contents: code, loader: 'js' }
  })
}

async function route(
  plugin: PluginBuild,
  { path, kind, importer, resolveDir }: OnResolveArgs,
  options: BundleOptions,
): Promise<OnResolveResult> {
  if (isBuiltin(path)) return { path, external: true }
  const from = Object.entries(options.resolveFrom).find(([name]) => `${path}/`.startsWith(`${name}/`))?.[1]
  const asRequire = kind.startsWith('require') || (options.format === 'cjs' && kind === 'import-statement')
  const find = (as: OnResolveArgs['kind']): ReturnType<PluginBuild['resolve']> =>
    plugin.resolve(path, { kind: as, importer, resolveDir: from ?? resolveDir, pluginData: RESOLVING })
  let found = await find(asRequire ? 'require-call' : kind)
  if (found.errors.length > 0 && asRequire) found = await find(kind)
  // Node will say that it is missing, unless the workload expects that.
  if (found.errors.length > 0) return { path, external: true }
  const isOwn = !found.path.split(sep).includes('node_modules') && from === undefined
  const needsCompiling = isTypeScript(found.path) || (found.path.endsWith('.json') && !kind.startsWith('require'))
  if (needsCompiling || (isOwn && options.rewritesModules && isEsModule(found.path))) return { path: found.path }
  return { path: asRequire ? found.path : pathToFileURL(found.path).href, external: true }
}
