// What a report calls cells, paths and binaries.
import { basename, isAbsolute, relative, sep } from 'node:path'
import type { Culprit } from '../../model/finding.js'
import { MODES } from '../../model/modes.js'
import type { CellResult, RunResult } from '../../model/result.js'
import type { Block } from './blocks.js'

/** The workload with which `check` only loads its target. */
export const isLoading = ({ workload }: Pick<CellResult, 'workload'>): boolean => workload === 'load'

/** A path as the user would type it here. */
export function nearPath(path: string): string {
  const near = relative(process.cwd(), path)
  if (near.split(sep)[0] === '..' || isAbsolute(near)) return path
  return near === '' || near.startsWith('-') ? `.${sep}${near}` : near
}

export function packageName({ package: name, version }: Pick<Culprit, 'package' | 'version'>): string {
  return version === null ? name : `${name} ${version}`
}

/** In a check, whose user chose neither backends nor cells, a cell goes by what it does: `worker threads, loading only`. */
export function cellName(cell: CellResult, { check, cells }: RunResult): string {
  if (check === null) return cell.id
  const workloads = new Set(cells.filter((other) => !isLoading(other)).map(({ workload }) => workload))
  const what = isLoading(cell)
    ? workloads.size > 0
      ? ', loading only'
      : ''
    : workloads.size > 1
      ? `, in "${cell.workload}"`
      : ''
  return `${MODES[cell.mode].summary}${cell.id.includes('@') ? ` on ${cell.runtime}` : ''}${what}`
}

/** The package that a binary is installed in, or null for a project's own binary. */
export function installedIn(binary: string): string | null {
  return /.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)[\\/]/s.exec(binary)?.[1]?.replace('\\', '/') ?? null
}

/** Whether a file's name tells its package, as `bcrypt.glibc.node` does and `node.napi.node` does not. */
export function tellsPackage(file: string, name: string): boolean {
  const [word = name] = name.replace(/^@[^/]+\/|^node-/g, '').split(/[-_.]/)
  return file.toLowerCase().includes(word.toLowerCase())
}

/** The package that people depend on for a binary. */
export function ownerOf(binary: string, { check, findings }: RunResult): string | null {
  const known = [...(check?.owners ?? []), ...findings.flatMap(({ culprit }) => culprit ?? [])]
  const name = known.find((owner) => owner.binary === binary)?.package ?? installedIn(binary)
  return name === basename(binary) ? null : name
}

/** Puts the package before each binary that a sentence names by its file alone: `leveldown's node.napi.node`. */
export function withPackages(blocks: Block[], run: RunResult): Block[] {
  const threads = run.cells.flatMap(({ main, workers }) => (main ? [main, ...workers] : workers))
  const scenes = run.cells.flatMap(({ scene }) => scene?.binaries ?? [])
  const binaries = [...new Set([...(run.check?.binaries ?? []), ...threads.flatMap((one) => one.binaries), ...scenes])]
  const named = (file: string): string => {
    const [name, other] = new Set(binaries.filter((one) => basename(one) === file).map((one) => ownerOf(one, run)))
    return name && other === undefined && !tellsPackage(file, name) ? `${name}'s ${file}` : file
  }
  return blocks.map((block) =>
    block.kind === 'text' ? { ...block, text: block.text.replace(/(?<=^| )[\w.-]+\.node\b/g, named) } : block,
  )
}
