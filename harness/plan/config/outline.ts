// What a file imports, exports and does. esbuild reads it and prints it again, without comments and in one layout,
// so that the patterns here need not cope with every way to write it.
import { dirname } from 'node:path'
import type { BuildOptions } from 'esbuild'

export interface Outline {
  code: string
  /** The modules that it imports or requires. */
  imports: string[]
  /** Those of the globals asked about that it calls, or calls a method of. */
  globals: string[]
  /** Whether it exports anything, or tries to. */
  exports: boolean
  /** Whether it has a default export, or assigns to `module.exports`. */
  exportsMain: boolean
  /** Whether its top level calls more than `require`, and it uses every function that it declares there. */
  isProgram: boolean
}

/** esbuild's `define` renames only variables that nothing declares. This prefix marks them. */
const FREE = '__free_'
const FUNCTION = /^(?:async )?function\*? ([\w$]+)|^(?:const|let|var) ([\w$]+) = (?:async )?(?:function\b|\(.*\) =>)/gm
const MAIN_MODULE_TEST =
  /require\.main [!=]==? __free_module|__free_module [!=]==? require\.main|__free_module\.parent/g

/** Null if the file does not parse. Its cells report that. */
export async function outlineOf(file: string, source: string, globals: string[]): Promise<Outline | null> {
  const code = await print(file, [...globals, 'module', 'exports'], {})
  // esbuild prints TypeScript's `export =` as an assignment of its own, which `define` leaves alone.
  return code === null ? null : outline(/\bexport\s*=/.test(source) ? `${code}${FREE}module.exports = 0` : code)
}

/** The file together with those that it imports by a relative path. */
export async function outlineWithOwnImports(file: string, globals: string[]): Promise<Outline | null> {
  const code = await print(file, globals, { bundle: true, format: 'esm', packages: 'external', external: ['*.node'] })
  return code === null ? null : outline(code)
}

async function print(file: string, marked: string[], options: BuildOptions): Promise<string | null> {
  const { build } = await import('esbuild')
  try {
    const { outputFiles } = await build({
      ...options,
      entryPoints: [file],
      absWorkingDir: dirname(file),
      write: false,
      platform: 'node',
      legalComments: 'none',
      logLevel: 'silent',
      // Keeps the text of template literals on one line, where it cannot be taken for code.
      supported: { 'template-literal': false },
      define: Object.fromEntries(marked.map((name) => [name, `${FREE}${name}`])),
    })
    return outputFiles[0]?.text ?? ''
  } catch (error) {
    if (error instanceof Error && 'errors' in error) return null
    throw error
  }
}

function outline(code: string): Outline {
  const all = (pattern: RegExp): string[] => [...code.matchAll(pattern)].map((match) => match[1] ?? match[2] ?? '')
  const words = code.replace(/"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g, '""').split(/[^\w$]+/)
  const isUsed = (name: string): boolean => words.indexOf(name) !== words.lastIndexOf(name)
  const acts = (line: string): boolean =>
    /^[^\s}]/.test(line) &&
    !/^(import |class |(async )?\([^()]*\) => )/.test(line) &&
    line.search(FUNCTION) < 0 &&
    /\(|^(try|do)? ?\{$/.test(line.replace(/\b(require|import|createRequire)\([^()]*\)/g, ''))
  return {
    code,
    imports: all(/^(?:import |import .* from |\} from )"([^"]+)"|^[^"'\n]*(?:require|\bimport)\("([^"]+)"\)/gm),
    globals: all(/__free_(\w+)(?:\.\w+)*\(/g),
    exports: /^export (?!\{\};)|__free_(module|exports)\b/m.test(code.replace(MAIN_MODULE_TEST, '')),
    exportsMain: /^export default |^export \{[^}]*\bdefault\b|__free_module\.exports =|__free_exports\.default =/m.test(
      code,
    ),
    isProgram: code.split('\n').some(acts) && all(FUNCTION).every(isUsed),
  }
}
