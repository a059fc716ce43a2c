// A `vm` context with a module registry of its own, as Jest and Vitest's vm pools make for each test file.

export interface Realm {
  /** Evaluates a CommonJS file in the realm, and gives its exports. `source` stands in for the file's text. */
  evaluate(file: string, source?: string): unknown
}

/**
 * JavaScript is evaluated inside the realm. Binaries and Node's own modules are loaded outside it, once, so what they
 * make has the outer realm's prototypes. A reproduction holds this function's text, so it may use only Node's globals.
 */
export function createRealm(): Realm {
  const { readFileSync } = process.getBuiltinModule('node:fs')
  const { dirname, extname } = process.getBuiltinModule('node:path')
  const Module = process.getBuiltinModule('node:module')
  const vm = process.getBuiltinModule('node:vm')
  const context = vm.createContext()
  const inner = vm.runInContext('this', context)
  const registry: Record<string, { exports: unknown }> = Object.create(null)

  const override = <T extends object>(outer: T, own: Record<PropertyKey, unknown>): T =>
    new Proxy(outer, {
      get: (_, key) => (Object.hasOwn(own, key) ? own[key] : Reflect.get(outer, key)),
      set: (_, key, value) => Reflect.set(outer, key, value),
    })
  const innerModule = override(Module, { createRequire: requireFrom })
  const innerProcess = override(process, { getBuiltinModule: builtIn })
  const define = (key: string, value: unknown): boolean =>
    Reflect.defineProperty(inner, key, { value, configurable: true, writable: true })

  for (const key of Object.getOwnPropertyNames(globalThis).filter((name) => !Object.hasOwn(inner, name))) {
    const get = (): unknown => Reflect.get(globalThis, key)
    Object.defineProperty(inner, key, { configurable: true, get, set: (value) => define(key, value) })
  }
  // Of the language's own classes, the runners share only `ArrayBuffer` and `Uint8Array`.
  for (const [key, value] of Object.entries({ ArrayBuffer, Uint8Array, console, global: inner, process: innerProcess }))
    define(key, value)
  // Node 20 adds these symbols to its main realm only.
  for (const key of ['dispose', 'asyncDispose']) inner.Symbol[key] ??= Reflect.get(Symbol, key)

  function builtIn(name: string): unknown {
    const found: unknown = process.getBuiltinModule(name)
    return found === Module ? innerModule : found === process ? innerProcess : found
  }

  function requireFrom(parent: string | URL): unknown {
    const outer = Module.createRequire(parent)
    const load = (request: string): unknown => {
      if (Module.isBuiltin(request)) return builtIn(request)
      const file = outer.resolve(request)
      return file.endsWith('.node') ? outer(file) : (registry[file]?.exports ?? evaluate(file))
    }
    return Object.assign(load, outer, { cache: registry })
  }

  function evaluate(file: string, source: string = readFileSync(file, 'utf8')): unknown {
    const require = requireFrom(file)
    const module = Object.assign(new Module(file), { filename: file, exports: new inner.Object(), require })
    module.paths = Object(Module)._nodeModulePaths(dirname(file))
    // Many packages run a command line if they have no parent.
    Object.defineProperty(module, 'parent', { value: new Module('') })
    registry[file] = module
    try {
      if (extname(file) === '.json') module.exports = inner.JSON.parse(source.replace(/^\uFEFF/, ''))
      else {
        const body = compile(file, source)
        if (body) body.call(module.exports, module.exports, require, module, file, dirname(file))
        else module.exports = Module.createRequire(file)(file)
      }
    } catch (error) {
      delete registry[file]
      throw error
    }
    module.loaded = true
    return module.exports
  }

  /** Null for what is not CommonJS. Node then loads it outside the realm, or says what is wrong with it. */
  function compile(filename: string, source: string): ReturnType<typeof vm.compileFunction> | null {
    if (filename.endsWith('.mjs')) return null
    const importModuleDynamically = vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER
    try {
      const parameters = ['exports', 'require', 'module', '__filename', '__dirname']
      return vm.compileFunction(source, parameters, { filename, parsingContext: context, importModuleDynamically })
    } catch {
      return null
    }
  }

  return { evaluate }
}
