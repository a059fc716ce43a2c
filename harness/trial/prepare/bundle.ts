// A cell loads no transpiler, so TypeScript is compiled here. The user's own TypeScript files become one bundle. Every
// other import stays a real import of the real file, and each file keeps its own `import.meta` and `__dirname`.
import { realpathSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { dirname, parse, resolve as resolvePath, sep } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { type BuildFailure, build, type OnResolveArgs, type OnResolveResult, type PluginBuild } from 'esbuild'
import { IN_ORDER_PRELUDE, inOrder, setUpInOrder } from './in-order.js'
import { type Bundle, isEsModule, isTypeScript } from './source.js'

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
  const { root } = parse(file)
  const ownRequire = `process.getBuiltinModule('node:module').createRequire(${JSON.stringify(realpathSync(file))})`
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      // esbuild looks for the manifest of Yarn Plug'n'Play from here upwards.
      absWorkingDir: dirname(file),
      // With the bundle at the root, the source map's paths need only this prefix to be absolute.
      outfile: `${root}${name}`,
      sourceRoot: pathToFileURL(root).href,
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
      banner: { js: `${format === 'esm' ? 'const' : "'use strict';"} require = ${ownRequire}; ${IN_ORDER_PRELUDE}` },
      logLevel: 'silent',
      plugins: [{ name: 'isomatrix', setup: (plugin) => setUp(plugin, options) }],
    })
    return { name, code: outputFiles[0]?.text ?? '' }
  } catch (error) {
    const [first] = (error as BuildFailure).errors ?? []
    if (!first) throw error
    return first.location
      ? `${first.text} (${resolvePath(dirname(file), first.location.file)}:${first.location.line})`
      : first.text
  }
}

function setUp(plugin: PluginBuild, options: BundleOptions): void {
  setUpInOrder(plugin)
  plugin.onResolve({ filter: /./ }, (request) =>
    request.kind === 'entry-point' || request.pluginData === RESOLVING ? undefined : route(plugin, request, options),
  )
  // TypeScript keeps the `ts` loader after it is compiled: with `js`, esbuild rejects the re-export of a type.
  plugin.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path }) => ({
    contents: await compile(path, dirname(options.file)),
    loader: isTypeScript(path) ? 'ts' : 'js',
  }))
}

/** One file as JavaScript, with its location written in. A build, unlike a transform, reads the file's tsconfig.json. */
async function compile(path: string, absWorkingDir: string): Promise<string> {
  const [url, filename, folder] = [pathToFileURL(path).href, path, dirname(path)].map((text) =>
    JSON.stringify(text),
  ) as [string, string, string]
  const resolve = `function __resolve(name) {
    if (/^(\\.{0,2}\\/|\\w+:)/.test(name)) return new URL(name, ${url}).href;
    const { createRequire, isBuiltin } = process.getBuiltinModule('node:module');
    return isBuiltin(name) ? 'node:' + name : process.getBuiltinModule('node:url').pathToFileURL(createRequire(${url}).resolve(name)).href;
  }`
  const { outputFiles } = await build({
    entryPoints: [path],
    absWorkingDir,
    // Never written. Beside the file, so that the source map's relative path leads to it.
    outfile: `${path}.js`,
    write: false,
    sourcemap: 'inline',
    // For a browser, the default, esbuild would write in a value for NODE_ENV.
    platform: 'node',
    banner: { js: resolve },
    logLevel: 'silent',
    define: {
      'import.meta.url': url,
      'import.meta.filename': filename,
      'import.meta.dirname': folder,
      'import.meta.resolve': '__resolve',
      __filename: filename,
      __dirname: folder,
    },
  })
  return outputFiles[0]?.text ?? ''
}

async function route(
  plugin: PluginBuild,
  { path, kind, importer, resolveDir }: OnResolveArgs,
  options: BundleOptions,
): Promise<OnResolveResult> {
  if (isBuiltin(path)) return { path, external: true }
  const from = Object.entries(options.resolveFrom).find(([name]) => `${path}/`.startsWith(`${name}/`))?.[1]
  const asRequire = kind.startsWith('require') || (options.format === 'cjs' && kind === 'import-statement')
  const request = asRequire && path.startsWith('file:') ? fileURLToPath(path) : path
  const find = (as: OnResolveArgs['kind']): ReturnType<PluginBuild['resolve']> =>
    plugin.resolve(request, { kind: as, importer, resolveDir: from ?? resolveDir, pluginData: RESOLVING })
  let found = await find(asRequire ? 'require-call' : kind)
  if (found.errors.length > 0 && asRequire) found = await find(kind)
  // Node will say that it is missing, unless the workload expects that.
  if (found.errors.length > 0) return { path, external: true }
  const isOwn = !found.path.split(sep).includes('node_modules') && from === undefined
  const needsCompiling = isTypeScript(found.path) || (found.path.endsWith('.json') && !kind.startsWith('require'))
  if (needsCompiling || (isOwn && options.rewritesModules && (await isEsModule(found.path))))
    return { path: found.path }
  if (asRequire) return { path: found.path, external: true }
  const url = pathToFileURL(found.path).href
  return kind === 'import-statement' ? inOrder(url) : { path: url, external: true }
}
