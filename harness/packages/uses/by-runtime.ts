// What was tested on one runtime says nothing about another, so each gets its own answer, and the worst one stands.
import { adapterOf } from '../../host/runtime/adapters.js'
import { groupBy } from '../../model/collections.js'
import { easiest } from '../../model/condition.js'
import type { UseAnswer } from '../../model/result.js'
import { USES, type UseId } from '../../model/uses.js'
import { answerUses, type JudgedCell, type Untested } from './answers.js'

type RuntimeAnswers = { runtime: string }

const WORST_FIRST: UseAnswer['verdict'][] = ['faults', 'not-tested', 'no-faults-seen']

/** As `answerUses`, for cells that may be on several runtimes. */
export function answerUsesByRuntime(
  cells: (JudgedCell & RuntimeAnswers)[],
  planned: (Pick<JudgedCell, 'mode' | 'workload' | 'isTests'> & RuntimeAnswers)[],
  untested: Untested,
  ids: readonly UseId[],
): UseAnswer[] {
  const runtimes = [...groupBy(planned, ({ runtime }) => runtime)]
  if (runtimes.length <= 1 && runtimes.every(([label]) => adapterOf({ label }).isNode))
    return answerUses(cells, planned, untested, ids)
  return ids.map((id) => {
    const answers = runtimes.map(([label, own]) => {
      const ran = cells.filter(({ runtime }) => runtime === label)
      const answer = withoutNodeRunners(id, label, answerUses(ran, own, untested, [id])[0] as UseAnswer)
      const here = (text: string): string => `on ${label}: ${text}`
      return { ...answer, detail: here(answer.detail), notes: (answer.notes ?? []).map(here) }
    })
    const ranked = answers.toSorted((a, b) => WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict))
    const conditions = answers.filter(({ verdict }) => verdict === 'faults').map(({ condition }) => condition ?? null)
    return {
      ...(ranked[0] as UseAnswer),
      condition: conditions.length > 0 ? easiest(conditions) : null,
      detail: ranked.map(({ detail }) => detail).join('; '),
      notes: ranked.flatMap(({ detail, notes }, index) => (index === 0 ? notes : [detail])),
    }
  })
}

/** The modes were matched with the real test runners on Node only. */
function withoutNodeRunners(id: UseId, label: string, answer: UseAnswer): UseAnswer {
  if (!USES[id].isTestRunner || adapterOf({ label }).isNode || answer.verdict !== 'no-faults-seen') return answer
  const detail = 'the modes stand for this runner only on Node'
  return { ...answer, verdict: 'not-tested', detail, notes: [detail] }
}
