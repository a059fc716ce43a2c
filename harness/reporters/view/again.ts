// The commands that show a fault again, on this machine or on another.
import { readFileSync, realpathSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { orElse } from '../../host/or-else.js'
import { type CellCommand, seedOfTrial } from '../../model/cell.js'
import type { Finding, Reproduction } from '../../model/finding.js'
import { MODES } from '../../model/modes.js'
import { counted } from '../../model/quantities.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { readHeader } from '../../record/read.js'
import { createMask } from '../../record/secrets/mask.js'
import { linesOf } from '../text/escape.js'
import { type Block, command, detail, said } from './blocks.js'
import { nearPath } from './names.js'

/** The standalone script if `check` wrote one, and the cell itself. */
export function repetition(cell: CellResult, run: RunResult, finding?: Finding, isBrief = false): Block[] {
  const script = finding?.reproduction
  const { folder } = run
  // With no id, `replay` takes all that failed. Only the user of a matrix has chosen cells.
  const isImplied = !cell.ok && (run.check || run.scan || (run.cells.length === 1 && cell.mode === 'command'))
  const id = isImplied ? [] : [...(cell.id.startsWith('-') ? ['--'] : []), cell.id]
  return [
    ...(script
      ? command(labelOf(script), [...(script.runWith ?? ['node']), nearPath(join(folder ?? '.', script.file))])
      : []),
    ...detail(
      folder === null
        ? againByFlags(cell, run)
        : command('Again', ['npx', 'isomatrix', 'replay', nearPath(folder), ...id]),
      isBrief,
    ),
  ]
}

const MAY_HOLD_SECRETS =
  'in the run folder is from isomatrix 0.1.0, and may hold secrets and ignored files. Read it before you share it.'

/** The same for a reader who has neither the run folder nor the paths of this machine. */
export function standalone(cell: CellResult, run: RunResult, finding?: Finding): Block[] {
  const ran = execOf(cell, run)
  const stress = ran?.stress ? ['--stress', '--seed', String(seedOfTrial(run, (finding?.example ?? cell).trial))] : []
  const again = ran
    ? command('Again', ['npx', 'isomatrix', 'exec', ...stress, '--', ...ran.argv])
    : againByFlags(cell, run)
  if (!finding?.reproduction) return again
  const { file, runWith = ['node'] } = finding.reproduction
  const text = run.folder === null ? null : readInside(run.folder, file)
  const label = labelOf(finding.reproduction)
  if (text === null) return [...said('Its script is missing from the run folder.', label), ...again]
  // No mask can tell what came from a data file or an ignored one.
  if (run.provenance?.versions.isomatrix === '0.1.0') return [...said(`${file} ${MAY_HOLD_SECRETS}`, label), ...again]
  return [
    ...command(label, [
      ...runWith.slice(0, -1).map(inTheirProject),
      basename(runWith.at(-1) ?? 'node'),
      basename(file),
    ]),
    { kind: 'listing', title: basename(file), lines: linesOf(inTheirProject(text)), language: 'js' },
  ]
}

export const commandOf = (cell: CellResult, run: RunResult): string[] | null => execOf(cell, run)?.argv ?? null

/** The command that `exec` ran. Only the record's header has it, and in a record of 0.1.0 it is not masked. */
function execOf({ id, mode }: CellResult, { folder }: RunResult): CellCommand | null {
  if (!MODES[mode].runsCommand || folder === null) return null
  const header = orElse(null, () => readHeader(folder))
  const ran = header?.cells.find((cell) => cell.id === id)?.command
  return header && ran?.attached ? createMask(header).input(ran) : null
}

const labelOf = ({ failures, runs }: Reproduction): string =>
  `Reproduction (${failures > 0 ? '' : 'unconfirmed: '}failed ${failures} of ${counted(runs, 'run')})`

function againByFlags({ backend, mode, workload }: CellResult, { check, seed }: RunResult): Block[] {
  const flags = [...(check ? [] : ['--backend', backend]), '--mode', mode, '--workload', workload]
  return command('Again, by adding to the same command', [...flags, '--seed', String(seed)])
}

/** Where a reader who has installed isomatrix finds its watcher. */
const inTheirProject = (text: string): string =>
  text.replace(/(?<==)\/[^=:\n]*\/dist\/native\//g, './node_modules/isomatrix/dist/native/')

/** A record may come from anyone, so it cannot put a file from outside its folder into a report. */
function readInside(folder: string, file: string): string | null {
  return orElse(null, () => {
    const path = realpathSync(join(folder, file))
    return path.startsWith(realpathSync(folder) + sep) ? readFileSync(path, 'utf8') : null
  })
}
