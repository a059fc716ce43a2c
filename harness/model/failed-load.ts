// Why a native binary did not load, as data and in words.
import { basename } from 'node:path'

/** What decides whether a binary suits a runtime. */
export interface RuntimeVersions {
  path: string
  version: string
  /** `NODE_MODULE_VERSION`. */
  abi: number
  /** The highest level of Node-API that it has. */
  napi: number
}

/** An error's message and stack, with those of its causes. */
export interface ReportedError {
  text: string
  /**
   * `read` by code that prints or passes on errors, whose stack is `reader`. For an `exit` right after a failed load, the
   * text is the stack. It is the paths of an installed module and a package if that module threw, and the user `caught` it.
   */
  how: 'uncaught' | 'read' | 'exit' | 'caught'
  reader?: string
}

export interface FailedLoad {
  /** The binary, or the file that was looked for. If neither is known, the package's package.json. */
  file: string
  problem: LoadProblem
  runtime: RuntimeVersions
  /** Set if the program caught the error, so that it may have failed for another reason. */
  wasCaught?: true
}

export interface MissingBinary {
  code: 'missing-binary'
  /** Such as `linux-x64`, or `linux-x64-musl`. */
  platform: string
  /** The package that holds the binary for this platform, if it is not installed. */
  absent: { name: string; version: string } | null
  /** The other platforms that the installed binaries are for. */
  others: string[]
  /** Whether the package has sources to build. */
  hasSources: boolean
  /** The bundle that holds a copy of the package's JavaScript, and looked for the binary in its own place. */
  bundle?: string
}

/** A version of a system library that a binary asks for, and the one that is there. */
export interface Shortfall {
  library: 'glibc' | 'libstdc++'
  needs: string
  has: string | null
}

export type LoadProblem =
  | MissingBinary
  | { code: 'damaged-binary'; damaged: string; damage: FileDamage; bytes: number }
  /** Without an `abi`, it asks for what only another build of Node has: a `symbol`, or Node as a library. */
  | { code: 'wrong-abi'; abi: number | null; lacks: string | null }
  | { code: 'needs-newer-node'; napi: number | null; symbols: string[] }
  /** `builtFor` is set if it is for the other C library, and `lacksRoom` if glibc's static TLS block is too small. */
  | { code: 'wrong-libc'; builtFor: 'glibc' | 'musl' | null; shortfalls: Shortfall[]; lacksRoom?: true }
  /** With a `symbol`, no library that it names defines that. */
  | { code: 'missing-library'; library: string | null; symbol: string | null; absent: MissingBinary['absent'] }
  /** It got the library that `other`, a file of another package, had brought. `lacks` is a symbol or a version. */
  | { code: 'library-clash'; library: string; other: string; otherPackage: string; lacks: string | null }

export type FileDamage = 'empty' | 'cut-short' | 'git-lfs-pointer' | 'no-binary'

const NODE_BY_ABI: Record<number, number> = {
  ...{ 64: 10, 72: 12, 83: 14, 88: 15, 93: 16, 102: 17, 108: 18, 111: 19 },
  ...{ 115: 20, 120: 21, 127: 22, 131: 23, 137: 24, 141: 25 },
}

/** The major version of Node that has this `NODE_MODULE_VERSION`. Electron has numbers of its own. */
export const nodeWithAbi = (abi: number | null): number | undefined => NODE_BY_ABI[abi ?? 0]

const DAMAGE: Record<FileDamage, (bytes: number) => string> = {
  empty: () => 'is empty',
  'cut-short': (bytes) => `is cut short, at ${bytes} bytes`,
  'git-lfs-pointer': () => 'is a Git LFS pointer, and not the file that it stands for',
  'no-binary': (bytes) => `is not a binary that any system loads (${bytes} bytes)`,
}

/** One or two sentences. */
export function describeLoad({ file, problem, runtime }: FailedLoad): string {
  const name = file.endsWith('package.json') ? 'Its binary' : basename(file)
  const node = `Node ${runtime.version}`
  switch (problem.code) {
    case 'missing-binary': {
      const { platform, absent, others, hasSources, bundle } = problem
      if (bundle) return `Its JavaScript was bundled into ${basename(bundle)}, and does not find its binary from there.`
      const only = others.length > 0 ? ` What is installed is for ${others.slice(0, 4).join(', ')}.` : ''
      if (absent) return `Its binary for ${platform} comes in ${absent.name}, which is not installed.${only}`
      const sought = file.endsWith('.node') && only === '' ? ` It looked for ${name}.` : ''
      return `It has no binary for ${platform}${hasSources ? ', and none was built' : ''}.${only}${sought}`
    }
    case 'damaged-binary':
      return `${basename(problem.damaged)} ${DAMAGE[problem.damage](problem.bytes)}.`
    case 'wrong-abi': {
      if (problem.abi === null)
        return `${name} was built for another Node: it needs ${problem.lacks}, which ${node} lacks.`
      const major = nodeWithAbi(problem.abi)
      return `${name} was built for NODE_MODULE_VERSION ${problem.abi} (${major ? `Node ${major}` : 'perhaps Electron'}), and ${node} has ${runtime.abi}.`
    }
    case 'needs-newer-node':
      return problem.napi === null
        ? `${name} needs ${problem.symbols.slice(0, 3).join(', ')}, which ${node} lacks.`
        : `${name} needs Node-API ${problem.napi}, and ${node} has only ${runtime.napi}.`
    case 'wrong-libc': {
      const { builtFor, shortfalls, lacksRoom } = problem
      if (lacksRoom)
        return `${name} needs more static thread-local storage than glibc has left for libraries that are loaded late.`
      if (builtFor)
        return `${name} was built for ${builtFor}, and this system has ${builtFor === 'musl' ? 'glibc' : 'musl'}.`
      const each = shortfalls.map(({ library, needs, has }) =>
        library === 'glibc'
          ? `glibc ${needs} (this system has ${has ?? 'an older one'})`
          : `a libstdc++ with ${needs} (this system's ${has ? `goes up to ${has}` : 'is older'})`,
      )
      return `${name} needs ${each.join(' and ')}.`
    }
    case 'missing-library': {
      const { library, symbol, absent } = problem
      if (symbol) return `${name} needs ${symbol}, which none of the libraries that it is linked to defines.`
      return `${name} needs ${library ?? 'a shared library'}, which was not found.${absent ? ` Its libraries come in ${absent.name}, which is not installed.` : ''}`
    }
    case 'library-clash': {
      const { library, otherPackage, lacks } = problem
      return `${name} needs ${library}, and got the one that ${otherPackage} had already loaded${lacks ? `, which lacks ${lacks}` : ''}. A process has only one of each name.`
    }
  }
}
