import type { CellWorkload } from '../../model/cell.js'
import type { Subject } from './subjects.js'

export async function workloadsFor(
  subject: Subject,
  _plain: CellWorkload,
): Promise<{ workloads: CellWorkload[]; whyNone: string | null }> {
  const workloads = subject.ownWorkloads
  return { workloads, whyNone: workloads.length > 0 ? null : 'It has no workload.' }
}
