// The check of a target that crashes, hangs or exits while it loads: one trial that shows that, with a record and a finding.
import { type KnownFaults, withKnownFaults } from '../../record/known-faults.js'
import type { TargetLoadFault } from '../target/refusals/cannot-load.js'
import { writeLoadWorkload } from './load-workload.js'
import { type CheckRequest, checkFlags, nameInKnownFaults, type PreparedCheck } from './prepare.js'
import { withImportHooks } from './watched-trial.js'

export async function checkOfLoadFault(
  request: CheckRequest,
  { target, cell }: TargetLoadFault,
  expected: KnownFaults | null,
): Promise<PreparedCheck> {
  const loadFile = await writeLoadWorkload(target)
  const isOurs = cell.workload.file === loadFile
  const bound = !isOurs && cell.workload.resolveFrom ? withImportHooks(cell) : cell
  const what = isOurs ? target.specifier : `The workload "${cell.workload.name}"`
  return {
    ...{ request, target, loadFile, config: await checkFlags(request) },
    cells: [withKnownFaults(bound, expected, nameInKnownFaults(target))],
    notices: [`${what} failed while it loaded on a main thread, before any parallel use. Nothing else was tested.`],
    ...{ binaries: [], untested: new Map(), throwing: [], flaws: [], misfit: null },
  }
}
