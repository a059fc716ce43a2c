// For a report that is read on another machine: what shows a fault again, without the paths of this one.
import { readFileSync, realpathSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import type { CellResult, RunResult } from '../../model/result.js'
import { readHeader } from '../../record/read.js'
import { linesOf } from '../text/escape.js'
import { shellWord } from '../text/shell.js'
import { type Block, said } from './blocks.js'
import { againByFlags, type Finding, reproductionLabel } from './explain.js'
import type { FailureGroup } from './failures.js'

/** Where a reader who has installed isomatrix finds its watcher. */
const inTheirProject = (text: string): string =>
  text.replace(/(?<==)\/[^=:\n]*\/dist\/native\//g, './node_modules/isomatrix/dist/native/')

export function standalone({ lead, finding }: FailureGroup, run: RunResult): Block[] {
  const argv = commandOf(lead, run)
  const again: Block = argv
    ? { kind: 'command', label: 'Again', words: ['npx', 'isomatrix', 'exec', '--', ...argv].map(shellWord) }
    : againByFlags(lead, run)
  return finding?.reproduction ? script(finding.reproduction, run, again) : [again]
}

/** The command line that `exec` ran. Only the record's header has it. */
export function commandOf({ id, mode }: CellResult, { folder }: RunResult): string[] | null {
  if (mode !== 'command' || folder === null) return null
  const command = ifReadable(() => readHeader(folder))?.cells.find((cell) => cell.id === id)?.command
  return command?.attached ? command.argv : null
}

function script(reproduction: NonNullable<Finding['reproduction']>, { folder }: RunResult, again: Block): Block[] {
  const { file, runWith = ['node'] } = reproduction
  const text = folder === null ? null : readInside(folder, file)
  const label = reproductionLabel(reproduction)
  if (text === null) return [...said('Its script is missing from the run folder.', label), again]
  const words = [...runWith.slice(0, -1).map(inTheirProject), basename(runWith.at(-1) ?? 'node'), basename(file)]
  return [
    { kind: 'command', label, words: words.map(shellWord) },
    { kind: 'listing', title: basename(file), lines: linesOf(inTheirProject(text)), language: 'js' },
  ]
}

/** A record may come from anyone, so it cannot put a file from outside its folder into a report. */
function readInside(folder: string, file: string): string | null {
  return ifReadable(() => {
    const path = realpathSync(join(folder, file))
    return path.startsWith(realpathSync(folder) + sep) ? readFileSync(path, 'utf8') : null
  })
}

function ifReadable<T>(read: () => T): T | null {
  try {
    return read()
  } catch {
    return null
  }
}
