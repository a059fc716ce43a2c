// Keeps a bundle's imports in the order that they were written. Imports left outside a bundle all run before any of
// its code, so `import './set-env.ts'; import 'addon'` would load the addon with the wrong settings.
// Each such import is replaced by three generated modules:
// - `load` does `await import()` at the place of the original import;
// - `show` presents the result as CommonJS, whose names esbuild looks up at run time, so bindings stay live;
// - `export` re-exports `show`, and is what the original import now refers to.
import type { OnResolveResult, PluginBuild } from 'esbuild'

const NAMESPACE = 'in-order'

export const IN_ORDER_PRELUDE = 'const __imported = new Map();'

const SOURCES: Record<string, (url: string) => string> = {
  load: (url) => `__imported.set(${quote(url)}, await import(${quote(url)})); export {}`,
  show: (url) => `module.exports = __imported.get(${quote(url)})`,
  export: (url) => `import ${quote(`${url} load`)}
    export * from ${quote(`${url} show`)}
    export default __imported.get(${quote(url)}).default`,
}

const quote = (text: string): string => JSON.stringify(text)

/** What an import statement of this file URL resolves to. */
export const inOrder = (url: string): OnResolveResult => ({ path: `${url} export`, namespace: NAMESPACE })

export function setUpInOrder(plugin: PluginBuild): void {
  plugin.onResolve({ filter: /./, namespace: NAMESPACE }, ({ path, kind }) =>
    kind === 'dynamic-import' ? { path, external: true } : { path, namespace: NAMESPACE },
  )
  plugin.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path }) => {
    // The role comes last, or esbuild would judge the format by the URL's extension.
    const [url = '', role = ''] = path.split(' ')
    return { contents: SOURCES[role]?.(url) }
  })
}
